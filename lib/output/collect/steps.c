/* The verdict on a case with steps, from those on its steps. */
#include "output/collect/collect.h"

#include "analysis/verdict/job_log.h"
#include "common/config/config.h"
#include "common/error.h"
#include "common/json.h"
#include "common/memory.h"
#include "jobs/results/results.h"
#include "output/report/report.h"
#include "output/table/table.h"
#include "output/verdict/summary.h"

#include <math.h>
#include <stdlib.h>

struct totals {
    json_t *list;
    json_t *lead;          /* the summary of the step that went wrong, or else of the costliest */
    const char *bad_step;  /* or NULL */
    const char *next_step; /* the first that has not succeeded, or NULL */
    double lead_cost;
    double elapsed_s, working_s, mpi_s, peak_memory_bytes; /* of the steps that are its own */
};

/* The case's config, if it has steps. */
static struct config *read_config(const char *folder)
{
    struct error ignored;
    char *path = xasprintf("%s/" RUNFILE_CONFIG, folder);
    struct config *config = config_read_yaml(path, &ignored);
    const struct config *steps = config_find(config, "steps");
    free(path);
    if (steps && steps->kind == CONFIG_MAP)
        return config;
    config_destroy(config);
    return NULL;
}

bool collect_has_steps(const char *folder)
{
    struct config *config = read_config(folder);
    config_destroy(config);
    return config != NULL;
}

static double figure_in(const json_t *summary, const char *key)
{
    const json_t *value = json_object_get(summary, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static json_t *summary_of(const char *folder, const struct job_status *status,
                          const struct collect_options *options)
{
    struct error ignored;
    struct collect_options quiet = {COLLECT_QUIET, -1, options->binaries, options->binary_count};
    json_t *summary = status->attempts ? summary_read(folder) : NULL;
    bool is_stale =
        !summary || summary_outcome(summary) == OUTCOME_RUNNING || options->binary_count;
    if (!status->attempts || !is_stale || collect_run(folder, &quiet, &ignored) < 0)
        return summary;
    json_decref(summary);
    return summary_read(folder);
}

static void add_costs(struct totals *all, const json_t *summary, const struct job_status *status)
{
    double working_s = figure_in(summary, "working_s"), share = figure_in(summary, "mpi_share");
    all->elapsed_s += status->elapsed_s;
    /* A profile covers only the last attempt. */
    all->working_s += status->attempts > 1 ? NAN : working_s > 0 ? working_s : status->elapsed_s;
    all->mpi_s += working_s > 0 && share > 0 ? working_s * share : 0;
    all->peak_memory_bytes = fmax(all->peak_memory_bytes, figure_in(summary, "peak_memory_bytes"));
}

static void add_step(struct totals *all, const char *parent, const struct config *step,
                     const struct collect_options *options)
{
    char *folder = xasprintf("%s/" RUNFILE_STEP "%s", parent, step->key);
    struct job_status status = {0};
    struct error ignored;
    bool is_shared = false;
    if (!all->next_step)
        record_read_status(folder, &status);
    config_boolean(config_find(step, "shared"), &is_shared, &ignored);
    json_t *summary = summary_of(folder, &status, options);
    bool went_wrong = status.state == JOB_FAILED || status.state == JOB_KILLED;
    const char *outcome = went_wrong && summary && summary_outcome(summary) != OUTCOME_OK
                              ? json_string_value(json_object_get(summary, "outcome"))
                              : JOB_STATE_NAMES[status.state];
    json_array_append_new(all->list,
                          json_pack("{so so ss sO? sO? sf sb}", "step", json_text(step->key), "run",
                                    json_text(summary ? basename(folder) : NULL), "outcome",
                                    outcome, "text", json_object_get(summary, "text"), "ranks",
                                    json_object_get(summary, "ranks"), "wall_s", status.elapsed_s,
                                    "shared", is_shared));
    if (!is_shared)
        add_costs(all, summary, &status);
    double cost = status.elapsed_s * fmax(1, figure_in(summary, "ranks"));
    if (summary && (status.state != JOB_OK || cost >= all->lead_cost)) {
        json_decref(all->lead);
        all->lead = json_incref(summary);
        all->lead_cost = cost;
    }
    if (status.state != JOB_OK && !all->next_step) {
        all->next_step = step->key;
        all->bad_step = status.attempts ? step->key : NULL;
    }
    json_decref(summary);
    free(folder);
}

static void set_verdict(json_t *summary, const struct totals *all, const struct job_status *status)
{
    const char *outcome = json_string_value(json_object_get(summary, "outcome"));
    const char *text = json_string_value(json_object_get(summary, "text"));
    bool is_over = status->state == JOB_FAILED || status->state == JOB_KILLED;
    char *sentence;
    if (*status->cause) {
        sentence = xstrdup(status->cause);
        outcome = "failed";
    } else if (all->bad_step && text) {
        sentence = xasprintf("step '%s': %s", all->bad_step, text);
        outcome = is_over && strcmp(outcome, "ok") == 0 ? JOB_STATE_NAMES[status->state] : outcome;
    } else if (all->next_step) {
        sentence = xasprintf(status->state > JOB_RUNNING ? "the job was stopped before step '%s'"
                                                         : "step '%s' has not begun",
                             all->next_step);
        outcome = is_over ? "killed" : "running";
    } else {
        sentence =
            xasprintf("every step finished normally, in %s", text_seconds(all->elapsed_s).text);
        outcome = "ok";
    }
    json_object_set_new(summary, "outcome", json_string(outcome));
    json_object_set_new(summary, "text", json_text(sentence));
    json_object_set_new(summary, "step", json_text(all->bad_step));
    free(sentence);
}

static json_t *known(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *summarise(const char *folder, const struct config *steps,
                         const struct collect_options *options)
{
    struct totals all = {.list = json_array(), .peak_memory_bytes = NAN};
    struct job_status status;
    record_read_status(folder, &status);
    for (size_t i = 0; i < steps->count; i++)
        add_step(&all, folder, steps->children[i], options);
    json_t *summary = all.lead ? all.lead
                               : json_pack("{si s[] sn s[]}", "version", 1, "ranks_at_fault",
                                           "where", "findings");
    set_verdict(summary, &all, &status);
    json_t *own =
        json_pack("{so so so so so so so*}", "run", json_text(basename(folder)), "steps_s",
                  known(all.elapsed_s), "wall_s", known(all.elapsed_s), "working_s",
                  known(all.working_s), "mpi_share", known(all.mpi_s / all.working_s), "steps",
                  all.list, "results", results_read_values(folder));
    json_object_update(summary, own);
    json_object_set_new(summary, "peak_memory_bytes", known(all.peak_memory_bytes));
    json_decref(own);
    return summary;
}

static void print_text(const char *folder, const json_t *summary)
{
    const json_t *steps = json_object_get(summary, "steps");
    const char *bad_step = json_string_value(json_object_get(summary, "step"));
    print_line(stdout, VERDICT_FIRST_LINE "%s: %s", basename(folder),
               json_string_value(json_object_get(summary, "outcome")));
    print_line(stdout, "%s", json_string_value(json_object_get(summary, "text")));
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const json_t *step = json_array_get(steps, i);
        double wall_s = figure_in(step, "wall_s");
        print_line(stdout, i ? "  %-20s %-10s %s%s" : "\n  %-20s %-10s %s%s",
                   json_string_value(json_object_get(step, "step")),
                   json_string_value(json_object_get(step, "outcome")),
                   wall_s > 0 ? text_seconds(wall_s).text : "",
                   json_is_true(json_object_get(step, "shared")) ? ", shared" : "");
    }
    if (bad_step)
        print_line(stdout, "\nFor the stacks and the log: collect-job %s/" RUNFILE_STEP "%s",
                   folder, bad_step);
}

int collect_steps(const char *folder, const struct collect_options *options, struct error *err)
{
    struct config *config = read_config(folder);
    if (!config)
        return error_set(err, "%s: its " RUNFILE_CONFIG " has no steps", folder);
    json_t *summary = summarise(folder, config_find(config, "steps"), options);
    bool is_saved =
        summary_write(folder, summary, err) == 0 && report_write_steps(folder, summary, err) == 0;
    if (options->format == COLLECT_JSON)
        json_print(stdout, json_incref(summary));
    if (options->format == COLLECT_TEXT)
        print_text(folder, summary);
    if (options->format == COLLECT_TEXT && is_saved)
        printf("\n" VERDICT_LAST_LINE "%s: " RUNFILE_SUMMARY ", " RUNFILE_REPORT "\n", folder);
    json_decref(summary);
    config_destroy(config);
    return is_saved ? 0 : -1;
}
