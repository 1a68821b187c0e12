#include "jobs/sweep/case.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "jobs/runner/attempt.h"
#include "jobs/runner/inputs.h"
#include "jobs/runner/runner.h"
#include "jobs/script/script.h"
#include "jobs/spec/job.h"
#include "launch/slurm/allocation.h"
#include "rundir/folder/access.h"
#include "rundir/folder/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int name_run(const char *sweep_folder, const char *name, struct run *run, struct error *err)
{
    return run_choose(run, sweep_folder, name, NULL) < 0 ? error_system(err, "%s", sweep_folder)
                                                         : 0;
}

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

static bool is_finished(const struct job *job, const struct run *run,
                        const struct job_status *status)
{
    char *changed = status->state == JOB_OK ? inputs_find_change(job, run->folder) : NULL;
    free(changed);
    return status->state == JOB_OK && !changed;
}

/* The caller holds the claim on the run. */
static int reopen(const struct job *job, const struct run *run, struct job_status status,
                  bool resuming, struct error *err)
{
    if (status.state == JOB_PENDING)
        return 0;
    bool over = status.state == JOB_OK || status.state == JOB_FAILED;
    if (over || !(resuming || status.state == JOB_UNFINISHED || job_can_continue(job)))
        return attempt_retire(run, err) < 0 || create(job, run, NULL, err) < 0 ? -1 : 0;
    status.state = JOB_PENDING;
    return record_write_status(run->folder, &status, err);
}

int case_prepare(const struct job *job, const char *name, struct preparation *preparation,
                 struct error *err)
{
    struct run run;
    if (name_run(preparation->sweep_folder, name, &run, err) < 0)
        return -1;
    int result = create(job, &run, &preparation->pending, err);
    int claim = result == 0 ? record_claim(preparation->sweep_folder, name) : -1;
    if (claim < 0)
        return result < 0 ? -1 : 0;
    struct job_status status;
    record_read_status(run.folder, &status);
    if (preparation->force || !is_finished(job, &run, &status))
        result = reopen(job, &run, status, preparation->resuming, err);
    close(claim);
    return result;
}

static int run_claimed(const struct job *job, struct assignment *assignment,
                       struct job_status *status, struct error *err)
{
    struct run *run = &assignment->run;
    if (is_finished(job, run, status) || (status->state == JOB_FAILED && assignment->stop_file))
        return 0;
    if (create(job, run, NULL, err) < 0 ||
        reopen(job, run, *status, slurm_own_restarts() > 0, err) < 0)
        return -1;
    return runner_run(job, assignment, status, err);
}

int case_run(const struct job *job, const char *sweep_folder, const char *name,
             const char *stop_file, struct job_status *status, struct error *err)
{
    struct assignment assignment = {
        .is_batch_job = !stop_file, .is_case = true, .stop_file = stop_file};
    if (name_run(sweep_folder, name, &assignment.run, err) < 0)
        return -1;
    int claim = record_claim(sweep_folder, name);
    record_read_status(assignment.run.folder, status);
    if (claim < 0)
        return 0;
    int result = run_claimed(job, &assignment, status, err);
    close(claim);
    return result;
}
