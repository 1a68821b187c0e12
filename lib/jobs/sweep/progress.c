#include "jobs/sweep/progress.h"

#include "common/cli.h"
#include "common/config/config.h"
#include "common/error.h"
#include "common/json.h"
#include "common/memory.h"
#include "jobs/results/results.h"
#include "jobs/runner/attempt.h"
#include "jobs/runner/collect.h"
#include "jobs/spec/job.h"
#include "jobs/spec/placeholder.h"
#include "jobs/spec/sweep.h"
#include "jobs/sweep/case.h"
#include "rundir/folder/files.h"
#include "rundir/folder/run.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static void read_status(const struct sweep *sweep, const char *name, struct job_status *status)
{
    char *folder = xasprintf("%s/%s", sweep->folder, name);
    record_read_status(folder, status);
    free(folder);
}

static bool is_claimed(const struct sweep *sweep, const char *name)
{
    int claim = record_claim(sweep->folder, name);
    if (claim >= 0)
        close(claim);
    return claim < 0;
}

static json_t *describe_case(const struct job *job, const char *name)
{
    const struct config *values = config_find(job->config, "case");
    json_t *texts = json_object();
    for (size_t i = 0; i < values->count; i++) {
        char *text = placeholder_text(values->children[i], " ");
        json_object_set_new(texts, values->children[i]->key, json_text(text));
        free(text);
    }
    return json_pack("{s:s, s:I, s:I, s:o}", "folder", name, "ranks", (json_int_t)job->ranks,
                     "threads", (json_int_t)job->threads, "values", texts);
}

static bool is_finished(struct progress *progress, const struct job *job, size_t index,
                        const struct job_status *status)
{
    if (progress->resuming)
        return status->state == JOB_OK || status->state == JOB_FAILED;
    if (progress->force)
        return false;
    char *folder = xasprintf("%s/%s", progress->sweep->folder, progress->names.items[index]),
         *change;
    enum case_standing standing = case_standing(job, folder, status, &change);
    free(folder);
    if (standing == CASE_TO_JUDGE)
        rankset_add(&progress->to_judge, (int32_t)index);
    if (change) {
        free(progress->changed);
        progress->changed = change;
        progress->outdated++;
    }
    return standing != CASE_TO_RUN;
}

static int survey_case(struct progress *progress, const struct survey *survey,
                       const struct job *job, struct config *seen, struct error *err)
{
    size_t index = progress->names.count;
    char *made = sweep_case_name(job);
    words_add(&progress->names, "%s", made);
    free(made);
    const char *name = progress->names.items[index];
    if (config_child(seen, name))
        return config_error(
            config_find(progress->sweep->config, "sweep"), err,
            "has the case %.*s twice; to repeat a run, write `repeat: 2` at the top",
            (int)(strrchr(name, '-') - name), name);
    if (results_check(job, err) < 0)
        return -1;
    config_put(seen, name, config_create(CONFIG_MAP, "", 0));
    json_array_append_new(progress->cases, describe_case(job, name));

    struct job_status status;
    read_status(progress->sweep, name, &status);
    if (is_finished(progress, job, index, &status)) {
        progress->finished++;
        return 0;
    }
    bool waits = status.state != JOB_OK && status.state != JOB_FAILED;
    if ((waits && config_child(survey->queued, name)) ||
        (status.state == JOB_RUNNING && is_claimed(progress->sweep, name))) {
        progress->under_way++;
        return 0;
    }
    rankset_add(&progress->remain, (int32_t)index);
    progress->most_tasks = MAX(progress->most_tasks, job->tasks);
    if (job->cpus_per_rank > progress->most_cpus_per_rank) {
        progress->most_cpus_per_rank = job->cpus_per_rank;
        progress->widest = index;
    }
    return survey->visit ? survey->visit(job, index, survey->context, err) : 0;
}

int progress_survey(struct progress *progress, const struct sweep *sweep,
                    const struct survey *survey, struct error *err)
{
    *progress = (struct progress){.sweep = sweep,
                                  .cases = json_array(),
                                  .force = survey->force && !survey->resuming,
                                  .resuming = survey->resuming};
    struct config *seen = config_create(CONFIG_MAP, "", 0);
    int result = 0;
    for (size_t i = 0; i < sweep->count && result == 0; i++) {
        struct job *job = sweep_case(sweep, i, err);
        result = job ? survey_case(progress, survey, job, seen, err) : -1;
        job_destroy(job);
        cli_progress("checking cases", result == 0 ? i + 1 : sweep->count, sweep->count);
    }
    config_destroy(seen);
    return result;
}

void progress_clear(struct progress *progress)
{
    words_clear(&progress->names);
    json_decref(progress->cases);
    free(progress->changed);
    rankset_clear(&progress->remain);
    rankset_clear(&progress->to_judge);
}

static json_t *describe_sweep(const struct progress *progress)
{
    const struct sweep *sweep = progress->sweep;
    struct words names = {0};
    json_t *layout = json_array();
    sweep_layout_names(sweep, &names);
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(layout, json_text(names.items[i]));
    words_clear(&names);
    const struct config *rules = config_find(sweep->config, "results");
    const struct config *typed = config_find(sweep->config, "submitted_as");
    json_t *results = json_array();
    for (size_t i = 0; rules && i < rules->count; i++)
        if (!rules->children[i]->absent)
            json_array_append_new(results, json_text(rules->children[i]->key));
    return json_pack("{so ss so so sI so sO}", "name", json_text(sweep->name), "scaling",
                     sweep->weak ? "weak" : "strong", "layout", layout, "command",
                     json_text(typed ? typed->text : NULL), "repeat", (json_int_t)sweep->repeat,
                     "results", results, "cases", progress->cases);
}

/* A link for each profile would make out/ slow to list, and its glob too long for a command. */
static void link_if_large(const struct sweep *sweep)
{
    enum { MOST_LINKED_CASES = 1000 };
    char *link = xasprintf("%s" RUNFILE_PROFILE, sweep->folder);
    if (sweep->count > MOST_LINKED_CASES)
        (void)!symlink(basename(sweep->folder), link);
    free(link);
}

static int write_list(const struct progress *progress, struct error *err)
{
    const struct sweep *sweep = progress->sweep;
    const char *name = basename(sweep->folder);
    char *out = xstrndup(sweep->folder, name - sweep->folder);
    struct run run;
    int result = attempt_name_run(&run, sweep->config, out, name, err);
    free(out);
    if (result < 0)
        return -1;
    if (run_open(&run, NULL) < 0)
        return error_system(err, "creating %s", sweep->folder);
    link_if_large(sweep);
    return record_write_sweep(sweep->folder, describe_sweep(progress), err);
}

int progress_prepare(const struct progress *progress, struct error *err)
{
    const struct sweep *sweep = progress->sweep;
    struct preparation preparation = {sweep->folder, progress->force, progress->resuming, NULL};
    int result = write_list(progress, err);
    for (int32_t i = -1; result == 0 && (i = rankset_next(&progress->to_judge, i)) >= 0;) {
        struct job *job = sweep_case(sweep, i, err);
        result = job ? case_judge(job, sweep->folder, progress->names.items[i], err) : -1;
        job_destroy(job);
        cli_progress("taking results", i, sweep->count);
    }
    for (int32_t i = -1; result == 0 && (i = rankset_next(&progress->remain, i)) >= 0;) {
        struct job *job = sweep_case(sweep, i, err);
        result = job ? case_prepare(job, progress->names.items[i], &preparation, err) : -1;
        job_destroy(job);
        cli_progress("preparing cases", i, sweep->count);
    }
    cli_progress("preparing cases", sweep->count, sweep->count);
    if (preparation.pending)
        unlink(preparation.pending);
    free(preparation.pending);
    return result;
}

/* A script from --dry-run may be submitted with nothing prepared. */
static int list_cases_if_new(const struct sweep *sweep, const char *name, struct error *err)
{
    char *folder = xasprintf("%s/%s", sweep->folder, name);
    bool prepared = access(folder, F_OK) == 0;
    free(folder);
    if (prepared)
        return 0;
    struct error ignored;
    json_t *listed = record_read_sweep(sweep->folder, &ignored), *entry;
    bool found = false;
    size_t i;
    json_array_foreach (json_object_get(listed, "cases"), i, entry)
        found |= strcmp(json_string_value(json_object_get(entry, "folder")), name) == 0;
    json_decref(listed);
    if (found)
        return 0;
    struct progress progress;
    int result = progress_survey(&progress, sweep, &(struct survey){0}, err);
    if (result == 0)
        result = write_list(&progress, err);
    progress_clear(&progress);
    return result;
}

/* This spares most tasks reading the list of all cases. */
static bool last_case_is_over(const struct sweep *sweep)
{
    struct error ignored;
    struct job *job = sweep_case(sweep, sweep->count - 1, &ignored);
    char *name = job ? sweep_case_name(job) : NULL;
    struct job_status status = {0};
    if (name)
        read_status(sweep, name, &status);
    free(name);
    job_destroy(job);
    return status.state > JOB_RUNNING;
}

static bool all_cases_are_over(const struct sweep *sweep)
{
    struct error ignored;
    json_t *listed = record_read_sweep(sweep->folder, &ignored);
    const json_t *cases = json_object_get(listed, "cases");
    struct job_status status = {.state = listed ? JOB_OK : JOB_PENDING};
    /* From the end, where one that has not begun is soonest found. */
    for (size_t i = json_array_size(cases); i-- > 0 && status.state > JOB_RUNNING;)
        read_status(sweep, json_string_value(json_object_get(json_array_get(cases, i), "folder")),
                    &status);
    json_decref(listed);
    return status.state > JOB_RUNNING;
}

/* The tasks that had not begun may have been cancelled too, so that no case is the last. Reading
 * all cases is costly, so of the many that are killed together, few do it. */
static void collect_after_kill(const struct sweep *sweep)
{
    enum { CASES_PER_SECOND = 100 };
    char *path = xasprintf("%s/" RUNFILE_REPORT, sweep->folder);
    struct stat info;
    bool is_fresh = stat(path, &info) == 0 &&
                    time(NULL) - info.st_mtime < (time_t)(sweep->count / CASES_PER_SECOND);
    int claim = is_fresh ? -1 : record_claim(sweep->folder, RUNFILE_REPORT);
    if (claim >= 0) {
        progress_collect(sweep);
        close(claim);
    }
    free(path);
}

int progress_run_task(const struct sweep *sweep, size_t index, struct error *err)
{
    struct job *job = sweep_case(sweep, index, err);
    char *name = job ? sweep_case_name(job) : NULL;
    struct job_status status;
    int result = -1;
    if (name && list_cases_if_new(sweep, name, err) == 0 &&
        case_run(job, sweep->folder, name, NULL, &status, err) == 0) {
        result = status.exit_status;
        warnx("%s/%s: %s", sweep->folder, name, JOB_STATE_NAMES[status.state]);
        if (status.state != JOB_UNFINISHED && last_case_is_over(sweep) && all_cases_are_over(sweep))
            progress_collect(sweep);
        else if (status.state == JOB_KILLED)
            collect_after_kill(sweep);
    }
    free(name);
    job_destroy(job);
    return result;
}

void progress_give_up(const struct progress *progress)
{
    for (size_t i = 0; i < progress->names.count; i++) {
        char *folder = xasprintf("%s/%s", progress->sweep->folder, progress->names.items[i]);
        struct job_status status;
        struct error ignored;
        if (record_read_status(folder, &status) && status.state == JOB_RUNNING &&
            !is_claimed(progress->sweep, progress->names.items[i])) {
            status.state = JOB_KILLED;
            status.exit_status = EXIT_FAILURE;
            record_write_status(folder, &status, &ignored);
            runner_collect(folder, COLLECT_UNSEEN);
        }
        free(folder);
    }
}

int progress_exit_status(const struct progress *progress)
{
    int highest = 0;
    for (size_t i = 0; i < progress->names.count; i++) {
        struct job_status status;
        read_status(progress->sweep, progress->names.items[i], &status);
        highest = MAX(highest, status.state > JOB_RUNNING ? status.exit_status : EXIT_FAILURE);
    }
    return highest;
}

void progress_collect(const struct sweep *sweep)
{
    runner_collect(sweep->folder, STDOUT_FILENO);
}
