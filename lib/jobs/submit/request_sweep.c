/* A sweep: printed, run here, or submitted as arrays or as one allocation. */
#include "jobs/submit/request.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "jobs/script/arrays.h"
#include "jobs/script/check.h"
#include "jobs/script/script.h"
#include "jobs/spec/job.h"
#include "jobs/spec/placeholder.h"
#include "jobs/spec/sbatch.h"
#include "jobs/spec/sweep.h"
#include "jobs/submit/depend.h"
#include "jobs/submit/follow.h"
#include "jobs/submit/queued.h"
#include "jobs/sweep/pack.h"
#include "jobs/sweep/progress.h"
#include "jobs/sweep/tail.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/options.h"
#include "launch/slurm/queue.h"
#include "rundir/folder/access.h"
#include "rundir/folder/files.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Slurm's default allows 1,001 tasks. Past the larger figure, a list of cases outgrows an argv. */
enum { USUAL_ARRAY_LIMIT = 1000, LARGEST_ARRAY = 10000 };

struct plan {
    const struct request *request;
    const struct sweep *sweep;
    struct config *queued;
    struct progress progress;
    struct job_arrays arrays; /* a packed sweep has one, which is no array to Slurm */
    size_t at_once;
    struct words after, ids;
    struct tail tail;
};

static int visit_case(const struct job *job, size_t index, void *context, struct error *err)
{
    struct plan *plan = context;
    bool first = (size_t)rankset_next(&plan->progress.remain, -1) == index;
    if ((!plan->request->unchecked && check_job(job, err) < 0) ||
        (first && depend_find(job, plan->request->mode, &plan->after, err) < 0))
        return -1;
    if (plan->request->mode == LOCAL || plan->sweep->pack)
        return 0;
    return arrays_add_case(&plan->arrays, plan->sweep, job, index, err);
}

static int64_t array_limit(const struct plan *plan)
{
    bool asking = plan->request->mode == SUBMIT && !plan->sweep->pack;
    int64_t sites = asking ? slurm_array_limit() : 0, own = plan->sweep->array_limit;
    int64_t limit = sites && own ? MIN(sites, own) : MAX(sites, own);
    return limit ? MIN(limit, LARGEST_ARRAY) : USUAL_ARRAY_LIMIT;
}

static int survey(struct plan *plan, struct error *err)
{
    const struct request *request = plan->request;
    if (request->mode != DRY_RUN && slurm_is_installed() &&
        !(plan->queued = queued_cases(plan->sweep->config, plan->sweep->folder, true, err)))
        return -1;
    plan->arrays.limit = array_limit(plan);
    struct survey survey = {.queued = plan->queued,
                            .force = request->force,
                            .resuming = request->mode == LOCAL && slurm_own_restarts() > 0,
                            .visit = visit_case,
                            .context = plan};
    return progress_survey(&plan->progress, plan->sweep, &survey, err);
}

static void describe_survey(const struct plan *plan)
{
    const struct progress *progress = &plan->progress;
    if (progress->outdated)
        warnx("%s has changed, so %zu finished case%s again%s; "
              "the old results go to %s/earlier",
              progress->changed, progress->outdated, progress->outdated == 1 ? " runs" : "s run",
              text_starts_with(progress->changed, "step '") ? " from there"
                                                            : " (keep_finished=true prevents that)",
              plan->sweep->folder);
    if (progress->to_judge.range_count)
        warnx("`results` has changed; %s the results from the files of the finished cases",
              plan->request->mode == DRY_RUN ? "run-job would take" : "taking");
    if (progress->finished || progress->under_way)
        warnx("%s: of %zu cases, %zu are finished, %zu under way and %lld to run%s",
              plan->sweep->folder, plan->sweep->count, progress->finished, progress->under_way,
              (long long)rankset_size(&progress->remain),
              progress->finished ? " (--force runs finished ones again)" : "");
}

static int refuse_varied_allocation(const struct sweep *sweep, const struct job *job,
                                    struct error *err)
{
    const struct config *values = config_find(job->config, "case");
    const struct config *slurm = config_find(sweep->config, "slurm");
    struct config *used = config_create(CONFIG_MAP, "", 0);
    if (slurm)
        placeholders_collect(slurm, used);
    int result = 0;
    for (size_t i = 0; i < values->count; i++) {
        const char *name = values->children[i]->key;
        if (config_child(used, name) || strncmp(name, "slurm.", strlen("slurm.")) == 0)
            result = config_error(config_find(sweep->config, "pack"), err,
                                  "the cases share one allocation, so {%s} cannot change it", name);
    }
    config_destroy(used);
    return result;
}

/* `slurm` may size the allocation, which then says how many fit. Otherwise `at_once` sizes it. */
static int plan_allocation(struct plan *plan, const struct job *widest, struct error *err)
{
    const struct config *slurm = config_find(widest->config, "slurm");
    struct slurm_layout layout = sbatch_layout(widest->config);
    int64_t each = plan->progress.most_tasks, tasks = 0, wanted = plan->sweep->at_once;
    if (refuse_varied_allocation(plan->sweep, widest, err) < 0 ||
        config_integer(config_find(slurm, "ntasks"), each, INT32_MAX, &tasks, err) < 0)
        return -1;
    if (!tasks)
        tasks =
            layout.counts_tasks ? MAX(each, layout.tasks) : each * (wanted ? wanted : layout.nodes);
    plan->at_once = wanted ? MIN(wanted, tasks / each) : tasks / each;
    struct job_array *all = APPEND(plan->arrays.items, plan->arrays.count);
    rankset_add_all(&all->cases, &plan->progress.remain);
    struct allocation allocation = {.tasks = tasks, .packed = true, .fewer_nodes = true};
    return sbatch_add_options(widest, allocation, &all->options, err);
}

static char *write_script(struct plan *plan, struct error *err)
{
    const struct sweep *sweep = plan->sweep;
    struct job *widest = sweep->pack ? sweep_case(sweep, plan->progress.widest, err) : NULL;
    int result = !sweep->pack ? 0 : widest ? plan_allocation(plan, widest, err) : -1;
    job_destroy(widest);
    if (result < 0)
        return NULL;
    if (!sweep->pack)
        arrays_close(&plan->arrays, sweep);
    for (size_t i = 0; i < plan->arrays.count; i++)
        depend_add_option(&plan->arrays.items[i].options, "afterok", &plan->after);
    return sweep->pack ? script_for_pack(sweep, &plan->arrays.items->options, plan->at_once, err)
                       : script_for_arrays(sweep, &plan->arrays, err);
}

static int test_arrays(const struct plan *plan, struct error *err)
{
    int result = 0;
    char *tested = xstrdup("");
    for (size_t i = 0; i < plan->arrays.count && result == 0; i++) {
        const struct job_array *array = &plan->arrays.items[i];
        char *options = words_join(&array->options, "\n");
        if (strcmp(options, tested) != 0) {
            struct job *job = sweep_case(plan->sweep, rankset_next(&array->cases, -1), err);
            result = job ? queued_test(job->config, &array->options, err) : -1;
            job_destroy(job);
        }
        free(tested);
        tested = options;
    }
    free(tested);
    return result;
}

static void record_array(const struct plan *plan, const struct job_array *array, const char *id)
{
    struct words lines = {0};
    struct error err;
    for (int32_t i = -1; (i = rankset_next(&array->cases, i)) >= 0;)
        if (plan->sweep->pack)
            words_add(&lines, "%s %s", id, plan->progress.names.items[i]);
        else
            words_add(&lines, "%s_%zu %s", id, lines.count, plan->progress.names.items[i]);
    if (record_add_submissions(plan->sweep->folder, &lines, &err) < 0)
        warnx("%s", err.text);
    char *what = slurm_describe(&array->options);
    puts(id);
    fflush(stdout);
    if (plan->sweep->pack)
        warnx("submitted job %s: %zu cases, %zu at once, sharing %s", id, lines.count,
              plan->at_once, what);
    else
        warnx("submitted array %s: %zu case%s %s", id, lines.count,
              lines.count == 1 ? " of" : "s, each", what);
    free(what);
    words_clear(&lines);
}

static int submit_array(struct plan *plan, struct job_array *array, const char *script,
                        const char *logs, struct error *err)
{
    if (plan->arrays.chained && plan->ids.count)
        depend_add_option(&array->options, "afterany",
                          &(struct words){plan->ids.items + plan->ids.count - 1, 1});
    if (slurm_add_log(&array->options, logs, plan->sweep->pack ? "%j.log" : "%A_%a.log", err) < 0)
        return -1;
    char *cases = plan->sweep->pack ? NULL : rankset_text(&array->cases, 0);
    char *id = slurm_submit(&array->options, script, cases, err);
    free(cases);
    if (!id)
        return plan->ids.count ? error_set(err, "%s; run this again later for the rest", err->text)
                               : -1;
    record_array(plan, array, id);
    words_add(&plan->ids, "%s", id);
    free(id);
    return 0;
}

static int submit(struct plan *plan, const char *script, struct error *err)
{
    if ((!plan->request->unchecked && test_arrays(plan, err) < 0) ||
        progress_prepare(&plan->progress, err) < 0)
        return -1;
    tail_add_lone_case(&plan->tail, &plan->progress);
    char *logs = xasprintf("%s/" RUNFILE_SLURM_LOGS, plan->sweep->folder);
    int result = run_subfolder_make(plan->sweep->folder, RUNFILE_SLURM_LOGS) < 0
                     ? error_system(err, "creating %s", logs)
                     : 0;
    for (size_t i = 0; i < plan->arrays.count && result == 0; i++)
        result = submit_array(plan, &plan->arrays.items[i], script, logs, err);
    if (result == 0)
        warnx("the cases are in %s; to see their progress, run collect-job on that folder",
              plan->sweep->folder);
    free(logs);
    return result;
}

static int send_to_slurm(struct plan *plan, struct error *err)
{
    char *script = write_script(plan, err);
    int result = script ? 0 : -1;
    if (script && plan->request->mode == DRY_RUN)
        fputs(script, stdout);
    else if (script)
        result = submit(plan, script, err);
    free(script);
    return result;
}

static int wait_for_all(struct plan *plan, struct error *err)
{
    for (size_t i = 0; plan->queued && i < plan->queued->count; i++)
        words_add(&plan->ids, "%s", plan->queued->children[i]->text);
    if (plan->ids.count &&
        follow_sweep(plan->sweep->config, &plan->ids, plan->sweep->folder, &plan->tail, err) < 0)
        return -1;
    progress_give_up(&plan->progress);
    progress_collect(plan->sweep);
    return progress_exit_status(&plan->progress);
}

static int carry_out(struct plan *plan, struct error *err)
{
    const struct request *request = plan->request;
    const struct progress *progress = &plan->progress;
    if (request->run)
        return error_set(err, "--run cannot be used for a sweep, or for a job with steps or "
                              "results; set `name` to name its folder");
    if (request->mode == SUBMIT)
        slurm_leave_parent_job();
    if (sweep_check_names(plan->sweep, err) < 0 || survey(plan, err) < 0)
        return -1;
    describe_survey(plan);
    if (request->mode == LOCAL)
        return pack_run(progress,
                        plan->sweep->at_once ? (size_t)plan->sweep->at_once : pack_room(progress),
                        err);
    int result = 0;
    if (progress->remain.range_count)
        result = send_to_slurm(plan, err);
    else if (request->mode == SUBMIT)
        result = progress_prepare(progress, err);
    bool has_news =
        progress->to_judge.range_count && !progress->remain.range_count && !progress->under_way;
    return result == 0 && request->mode == SUBMIT && (request->wait || has_news)
               ? wait_for_all(plan, err)
               : result;
}

int request_sweep(struct config *config, const struct request *request, struct error *err)
{
    struct sweep *sweep = sweep_create(config, err);
    struct plan plan = {.request = request, .sweep = sweep};
    int status = sweep ? carry_out(&plan, err) : -1;
    tail_clear(&plan.tail);
    words_clear(&plan.ids);
    words_clear(&plan.after);
    arrays_clear(&plan.arrays);
    progress_clear(&plan.progress);
    config_destroy(plan.queued);
    sweep_destroy(sweep);
    return status;
}
