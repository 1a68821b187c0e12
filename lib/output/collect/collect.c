#include "output/collect/collect.h"

#include "analysis/profile/profile.h"
#include "common/error.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "output/report/report.h"
#include "output/text/print.h"
#include "output/usage/run_usage.h"
#include "output/verdict/summary.h"
#include "output/verdict/verdict_text.h"
#include "rundir/folder/files.h"
#include "rundir/runs/find.h"

#include <stdlib.h>
#include <unistd.h>

struct judged {
    struct symbols *symbols;
    struct verdict *verdict;
    json_t *summary;
    bool is_stored; /* the summary is an earlier and better one, which stays */
};

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static void judged_clear(struct judged *run)
{
    json_decref(run->summary);
    verdict_destroy(run->verdict);
    symbols_close(run->symbols);
    *run = (struct judged){0};
}

static int judge(struct judged *run, const char *folder, const struct collect_options *options,
                 struct error *err)
{
    *run = (struct judged){.symbols = symbols_open(folder)};
    for (size_t i = 0; i < options->binary_count; i++)
        if (symbols_offer(run->symbols, options->binaries[i], err) < 0) {
            judged_clear(run);
            return -1;
        }
    struct verdict *verdict = run->verdict =
        verdict_make(folder, run->symbols, options->launcher_status);
    verdict_word(verdict);
    json_t *stored =
        verdict->profile && !verdict->evidence.missing.range_count ? NULL : summary_read(folder);
    run->is_stored = stored && summary_is_better(stored, verdict);
    run->summary = run->is_stored ? json_incref(stored) : verdict_json(verdict);
    json_decref(stored);
    if (!run->is_stored)
        return 0;
    json_t *notes = json_pack("[s]", "some profiles have been damaged or lost since the run was "
                                     "collected, so this is the verdict that was stored then");
    for (size_t i = 0; i < verdict->evidence.gap_count; i++)
        json_array_append_new(notes, json_text(verdict->notes[i]));
    json_object_set_new(run->summary, "notes", notes);
    return 0;
}

/* It ended while it was being judged, and its launcher collects it. */
static bool is_outdated(const struct verdict *verdict)
{
    char *path = xasprintf("%s/" RUNFILE_EXIT_STATUS, verdict->folder);
    bool has_ended = verdict->evidence.is_live && access(path, F_OK) == 0;
    free(path);
    return has_ended;
}

static int save(const struct judged *run, struct error *err)
{
    const char *folder = run->verdict->folder;
    if (run->is_stored || is_outdated(run->verdict))
        return 0;
    if (run_usage_save(run->verdict, run->summary, err) < 0)
        return -1;
    if ((run->verdict->request_advice = run_usage_advise(folder)))
        json_object_set_new(run->summary, "request_advice",
                            json_text(run->verdict->request_advice));
    if (summary_write(folder, run->summary, err) < 0 || report_write_run(run->verdict, err) < 0)
        return -1;
    return symbols_save(run->symbols, folder, err);
}

static void print_stored(const struct judged *run)
{
    char *text = xstrdup(text_at(run->summary, "text"));
    text_make_printable(text);
    printf(VERDICT_FIRST_LINE "%s: %s\n%s\n\n", run->verdict->run, text_at(run->summary, "outcome"),
           text);
    free(text);
    const json_t *notes = json_object_get(run->summary, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        printf("Note: %s\n", json_string_value(json_array_get(notes, i)));
}

/* A long list keeps its ends, the step that it leads with, and the first few that went wrong. */
static void print_steps(const json_t *summary)
{
    enum { AT_EACH_END = 10, MOST_WRONG = 20, LONGEST_TEXT = 160 };
    const json_t *steps = json_object_get(summary, "steps");
    size_t count = json_array_size(steps), wrong = 0, passed = 0;
    if (count < 2)
        return;
    printf("\nThe %zu steps of job %s:\n", count, text_at(summary, "job"));
    for (size_t i = 0; i < count; i++) {
        const json_t *step = json_array_get(steps, i);
        bool leads = json_is_true(json_object_get(step, "leads")),
             is_ok = summary_outcome(step) == OUTCOME_OK;
        if (i >= AT_EACH_END && i + AT_EACH_END < count && !leads &&
            (is_ok || wrong++ >= MOST_WRONG)) {
            passed++;
            continue;
        }
        if (passed)
            printf("    ... %zu more\n", passed);
        passed = 0;
        char *line =
            xasprintf("  %c %-16s %-8s %s%s%.*s", leads ? '*' : ' ', text_at(step, "program"),
                      text_at(step, "outcome"), text_at(step, "run"), is_ok || leads ? "" : ": ",
                      is_ok || leads ? 0 : LONGEST_TEXT, text_at(step, "text"));
        text_make_printable(line);
        puts(line);
        free(line);
    }
}

static void print_text(const struct judged *run, bool is_saved)
{
    const struct verdict *verdict = run->verdict;
    if (run->is_stored)
        print_stored(run);
    else
        verdict_print(stdout, verdict);
    print_steps(run->summary);
    /* After a failure the verdict must not scroll away; the report has the profile. */
    bool failed = verdict->outcome == OUTCOME_CRASHED || verdict->outcome == OUTCOME_FAILED ||
                  verdict->at_fault.range_count;
    if (verdict->profile && !failed && !run->is_stored) {
        putchar('\n');
        profile_print_summary(stdout, verdict->profile);
        profile_print_findings(stdout, verdict->profile);
    }
    if (verdict->request_advice)
        printf("\n%s\n", verdict->request_advice);
    if (is_saved)
        printf("\n" VERDICT_LAST_LINE "%s: " RUNFILE_SUMMARY ", " RUNFILE_REPORT "\n",
               verdict->folder);
}

/* Clears RUN. */
static int conclude(struct judged *run, enum collect_format format, struct error *err)
{
    int status = save(run, err);
    if (format == COLLECT_TEXT)
        print_text(run, status == 0);
    else if (format == COLLECT_JSON)
        json_print(stdout, json_incref(run->summary));
    judged_clear(run);
    return status;
}

int collect_run(const char *folder, const struct collect_options *options, struct error *err)
{
    struct judged run;
    return judge(&run, folder, options, err) < 0 ? -1 : conclude(&run, options->format, err);
}

static json_t *text_or_null(const char *text)
{
    return json_text(*text ? text : NULL);
}

static json_t *step_json(const struct found_run *run, const json_t *summary)
{
    return json_pack("{so so so ss so sO? sb}", "step", text_or_null(run->step), "program",
                     text_or_null(*run->program ? run->program : text_at(summary, "program")),
                     "run", json_text(run->name), "outcome", text_at(summary, "outcome"), "text",
                     json_text(text_at(summary, "text")), "wall_s",
                     json_object_get(summary, "wall_s"), "leads", false);
}

enum urgency { WENT_WELL, STILL_RUNS, WENT_WRONG };

static enum urgency urgency_of(const json_t *summary)
{
    enum outcome outcome = summary ? summary_outcome(summary) : OUTCOME_OK;
    return outcome == OUTCOME_OK ? WENT_WELL : outcome == OUTCOME_RUNNING ? STILL_RUNS : WENT_WRONG;
}

static bool takes_lead(const json_t *summary, const struct judged *lead, bool is_last)
{
    return urgency_of(summary) > urgency_of(lead->summary) || (is_last && !lead->summary);
}

int collect_job(const struct found_runs *steps, const struct collect_options *options,
                struct error *err)
{
    struct judged lead = {0}, run;
    json_t *list = json_array();
    size_t lead_index = 0;
    int status = 0;
    for (size_t i = 0; i < steps->count; i++) {
        const struct found_run *step = &steps->items[i];
        bool is_last = i + 1 == steps->count;
        /* Most steps were collected as they ended, and a job may have thousands. */
        json_t *stored =
            options->binary_count || steps->count == 1 ? NULL : summary_read(step->folder);
        bool is_settled =
            stored && summary_is_complete(stored) && !takes_lead(stored, &lead, is_last);
        if (is_settled)
            json_array_append_new(list, step_json(step, stored));
        json_decref(stored);
        if (is_settled)
            continue;
        if (judge(&run, step->folder, options, err) < 0) {
            judged_clear(&lead);
            json_decref(list);
            return -1;
        }
        json_array_append_new(list, step_json(step, run.summary));
        if (takes_lead(run.summary, &lead, is_last)) {
            struct judged former = lead;
            lead = run;
            lead_index = i;
            run = former;
        }
        if (run.verdict)
            status |= conclude(&run, COLLECT_QUIET, err);
    }
    if (!lead.verdict) {
        json_decref(list);
        return error_set(err, "the job has no steps");
    }
    const struct found_run *leader = &steps->items[lead_index];
    json_object_set_new(json_array_get(list, lead_index), "leads", json_true());
    json_object_set_new(lead.summary, "job",
                        text_or_null(*leader->array_task ? leader->array_task : leader->job));
    json_object_set_new(lead.summary, "steps", list);
    return conclude(&lead, options->format, err) | status;
}

void collect_unstarted_job(const char *job, const char *out, const struct collect_options *options)
{
    char *text = xasprintf("no rank of job %s started under Rankwise, so it has no run in %s; its "
                           "output should say why",
                           job, out);
    if (options->format == COLLECT_TEXT)
        printf("Rankwise: job %s: failed\n%s\n\n* for another job's verdict, give --job ID, or the "
               "folder of its run\n",
               job, text);
    else if (options->format == COLLECT_JSON)
        json_print(stdout,
                   json_pack("{si ss so si s[] sn s[] so s[]}", "version", 1, "outcome", "failed",
                             "text", json_text(text), "ranks", 0, "ranks_at_fault", "where",
                             "findings", "job", json_text(job), "steps"));
    free(text);
}
