#include "jobs/sweep/case.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "jobs/results/results.h"
#include "jobs/runner/attempt.h"
#include "jobs/runner/collect.h"
#include "jobs/runner/inputs.h"
#include "jobs/runner/prepare.h"
#include "jobs/runner/runner.h"
#include "jobs/script/script.h"
#include "jobs/spec/job.h"
#include "jobs/steps/run.h"
#include "jobs/steps/shared.h"
#include "launch/slurm/allocation.h"
#include "rundir/folder/access.h"
#include "rundir/folder/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Nobody reads a new folder yet, so its files can do without the cost of a rename. Frees TEXT. */
static int write_new_file(const char *path, char *text, struct error *err)
{
    if (!text)
        return -1;
    char *folder = xstrndup(path, basename(path) - path);
    int fd = run_file_create(folder, basename(path), O_WRONLY | O_EXCL);
    free(folder);
    bool written = fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text);
    written = fd >= 0 && close(fd) == 0 && written;
    free(text);
    return written ? 0 : error_system(err, "writing %s", path);
}

static int write_pending(const struct job *job, const char *path, struct error *err)
{
    struct job_status status = {0};
    runner_name_status(job, &status);
    return write_new_file(path, record_status_text(&status), err);
}

/* All pending cases share one status file, since a link costs far less than a file. A status is
 * only ever replaced, never written in place. */
static int add_status(const struct job *job, const char *folder, char **pending, struct error *err)
{
    char *path = xasprintf("%s/%s", folder, RUNFILE_STATUS);
    int result = 0;
    if (pending && !*pending) {
        *pending = file_temporary_name(folder);
        result = write_pending(job, *pending, err);
    }
    if (result == 0 && (!pending || link(*pending, path) < 0))
        result = write_pending(job, path, err);
    free(path);
    return result;
}

static int fill_new(const struct job *job, const char *folder, char **pending, struct error *err)
{
    char *path = xasprintf("%s/%s", folder, RUNFILE_CONFIG);
    int result = write_new_file(path, script_config_text(job->config, err), err);
    free(path);
    return result < 0 ? -1 : add_status(job, folder, pending, err);
}

/* Returns 1 if the folder is new, 0 if it was there, or -1. */
static int create(const struct job *job, const struct run *run, char **pending, struct error *err)
{
    int made = run_folder_make(run->folder, run->shared);
    if (made < 0)
        return error_system(err, "creating %s", run->folder);
    return made && fill_new(job, run->folder, pending, err) < 0 ? -1 : made;
}

static struct step_list all_steps(const struct job *job, const struct run *run)
{
    return (struct step_list){job, job->step_count, run};
}

enum case_standing case_standing(const struct job *job, const char *folder,
                                 const struct job_status *status, char **change)
{
    enum results_state results = results_state(job, folder, status);
    *change = NULL;
    if (results == RESULTS_NOT_TAKEN || results == RESULTS_FAILED)
        return CASE_TO_RUN;
    if (job->step_count) {
        struct run run = {0};
        snprintf(run.folder, sizeof run.folder, "%s", folder);
        if (steps_count_finished(all_steps(job, &run), change) < job->step_count)
            return CASE_TO_RUN;
    } else if ((*change = inputs_find_change(job, folder))) {
        return CASE_TO_RUN;
    }
    return results == RESULTS_OUTDATED ? CASE_TO_JUDGE : CASE_FINISHED;
}

static enum case_standing standing_of(const struct job *job, const struct run *run,
                                      const struct job_status *status)
{
    char *change;
    enum case_standing standing = case_standing(job, run->folder, status, &change);
    free(change);
    return standing;
}

/* The caller holds the claim on the run. */
static int judge_again(const struct job *job, const struct run *run, struct job_status *status,
                       struct error *err)
{
    bool had_failed = status->state != JOB_OK;
    if (results_judge(job, run->folder, status, err) < 0 ||
        record_write_status(run->folder, status, err) < 0)
        return -1;
    if (had_failed || status->state != JOB_OK)
        runner_collect(run->folder, COLLECT_UNSEEN);
    return 0;
}

int case_judge(const struct job *job, const char *sweep_folder, const char *name, struct error *err)
{
    struct run run;
    struct job_status status;
    if (attempt_name_run(&run, job->config, sweep_folder, name, err) < 0)
        return -1;
    int claim = attempt_claim(&run), result = 0;
    if (claim < 0)
        return 0;
    record_read_status(run.folder, &status);
    if (results_state(job, run.folder, &status) == RESULTS_OUTDATED)
        result = judge_again(job, &run, &status, err);
    close(claim);
    return result;
}

/* Set aside the steps that must run again. Returns 1 if any is kept, 0 if none is, or -1. */
static int keep_finished_steps(const struct job *job, const struct run *run,
                               const struct job_status *status, struct error *err)
{
    struct step_list steps = all_steps(job, run);
    char *change = NULL;
    size_t from = steps_count_finished(steps, &change);
    free(change);
    if (results_state(job, run->folder, status) == RESULTS_FAILED && from == steps.count)
        from = results_step_to_redo(job, run->folder);
    from = steps_clean_start(steps, from);
    if (from < job->shared_steps || (!from && !steps_can_continue(steps, 0)))
        return 0;
    return steps_set_aside(steps, from, err) < 0 ? -1 : 1;
}

/* The caller holds the claim on the run. */
static int reopen(const struct job *job, const struct run *run, struct job_status status,
                  struct preparation how, struct error *err)
{
    if (status.state == JOB_PENDING && !(how.force && status.attempts))
        return 0;
    bool over = status.state == JOB_OK || status.state == JOB_FAILED;
    int goes_on =
        !over && (how.resuming || status.state == JOB_UNFINISHED || job_can_continue(job));
    if (job->step_count)
        goes_on = how.force ? 0 : keep_finished_steps(job, run, &status, err);
    else if (status.state == JOB_PENDING)
        return 0;
    if (goes_on <= 0)
        return goes_on < 0 || attempt_retire(run, err) < 0 || create(job, run, NULL, err) < 0 ? -1
                                                                                              : 0;
    status.state = JOB_PENDING;
    *status.cause = '\0';
    return record_write_status(run->folder, &status, err);
}

int case_prepare(const struct job *job, const char *name, struct preparation *preparation,
                 struct error *err)
{
    struct run run;
    if (attempt_name_run(&run, job->config, preparation->sweep_folder, name, err) < 0 ||
        (!preparation->resuming &&
         shared_prepare(job, preparation->sweep_folder, preparation->force, err) < 0))
        return -1;
    int result = create(job, &run, &preparation->pending, err);
    int claim = result == 0 ? attempt_claim(&run) : -1;
    if (claim < 0)
        return result < 0 ? -1 : 0;
    struct job_status status;
    record_read_status(run.folder, &status);
    if (preparation->force || standing_of(job, &run, &status) == CASE_TO_RUN)
        result = reopen(job, &run, status, *preparation, err);
    close(claim);
    return result;
}

static int launch_case(struct runner *runner, struct error *err)
{
    const struct job *job = runner->job;
    const struct run *run = &runner->assignment->run;
    struct job_status *status = runner->status;
    if ((job->step_count ? steps_run : runner_launch)(runner, err) < 0)
        return -1;
    attempt_link_profiles(run);
    if (status->state != JOB_OK)
        return 0;
    if (!job->step_count && inputs_record(job, run, NULL, err) < 0)
        runner_remark(runner, "%s", err->text);
    return config_find(job->config, "results") ? results_judge(job, run->folder, status, err) : 0;
}

static int run_claimed(const struct job *job, struct assignment *assignment,
                       struct job_status *status, struct error *err)
{
    struct run *run = &assignment->run;
    enum case_standing standing = standing_of(job, run, status);
    if (standing == CASE_TO_JUDGE)
        return judge_again(job, run, status, err);
    if (standing == CASE_FINISHED || (status->state == JOB_FAILED && assignment->packs_signal))
        return 0;
    /* A script from --dry-run has had nothing prepared. */
    char *sweep_folder = attempt_parent_folder(run);
    struct preparation how = {.resuming = slurm_own_restarts() > 0};
    bool was_over = status->state == JOB_OK || status->state == JOB_FAILED;
    int result = was_over ? shared_prepare(job, sweep_folder, false, err) : 0;
    free(sweep_folder);
    if (result < 0 || create(job, run, NULL, err) < 0 || reopen(job, run, *status, how, err) < 0)
        return -1;
    return runner_run(job, assignment, status, err);
}

int case_run(const struct job *job, const char *sweep_folder, const char *name,
             const atomic_int *packs_signal, struct job_status *status, struct error *err)
{
    struct assignment assignment = {.is_batch_job = !packs_signal,
                                    .is_case = true,
                                    .packs_signal = packs_signal,
                                    .launch = launch_case};
    if (attempt_name_run(&assignment.run, job->config, sweep_folder, name, err) < 0)
        return -1;
    int claim = attempt_claim(&assignment.run);
    record_read_status(assignment.run.folder, status);
    if (claim < 0)
        return 0;
    int result = run_claimed(job, &assignment, status, err);
    close(claim);
    return result;
}
