/* One job: printed, run here, or submitted. */
#include "jobs/submit/request.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/file.h"
#include "jobs/runner/prepare.h"
#include "jobs/runner/runner.h"
#include "jobs/script/check.h"
#include "jobs/script/script.h"
#include "jobs/spec/job.h"
#include "jobs/spec/sbatch.h"
#include "jobs/submit/depend.h"
#include "jobs/submit/follow.h"
#include "jobs/submit/queued.h"
#include "jobs/sweep/tail.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/options.h"
#include "launch/slurm/queue.h"
#include "rundir/folder/access.h"
#include "rundir/folder/files.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int run_here(const struct job *job, const struct request *request, struct error *err)
{
    struct assignment assignment = {0};
    if (runner_choose_run(job, request->run, &assignment.run, err) < 0)
        return -1;
    return runner_claim_and_run(job, &assignment, err);
}

static int refuse_if_queued(const struct job *job, const struct run *run, struct error *err)
{
    struct config *queued = queued_cases(job->config, run->folder, true, err);
    int result = queued ? 0 : -1;
    if (queued && queued->count)
        result = error_set(err, "%s is in the queue already, as job %s", run->folder,
                           queued->children[0]->text);
    config_destroy(queued);
    return result;
}

static char *queue(const struct job *job, struct run *run, struct words *options,
                   const char *script, struct error *err)
{
    struct error ignored;
    bool is_new = access(run->folder, F_OK) < 0;
    if (refuse_if_queued(job, run, err) < 0 ||
        slurm_add_log(options, run->folder, RUNFILE_LOG, err) < 0 ||
        runner_prepare(job, run, script, err) < 0)
        return NULL;
    /* Slurm would create the log with whatever rights the umask leaves. */
    int log = run_file_create(run->folder, RUNFILE_LOG, O_WRONLY);
    if (log >= 0)
        close(log);
    char *id = slurm_submit(options, script, run->name, err);
    if (!id && is_new)
        file_remove_tree(run->folder, &ignored);
    if (!id)
        return NULL;
    struct words lines = {0};
    words_add(&lines, "%s .", id);
    if (record_add_submissions(run->folder, &lines, err) < 0)
        warnx("%s", err->text);
    words_clear(&lines);
    return id;
}

static int submit(const struct job *job, const struct request *request, struct words *options,
                  const char *script, struct error *err)
{
    struct run run;
    slurm_leave_parent_job();
    if (runner_choose_run(job, request->run, &run, err) < 0)
        return -1;
    if (!request->unchecked && queued_test(job->config, options, err) < 0)
        return -1;
    struct tail tail = {0};
    tail_add(&tail, run.folder);
    char *id = queue(job, &run, options, script, err);
    if (!id) {
        tail_clear(&tail);
        return -1;
    }
    char *what = slurm_describe(options);
    puts(id);
    fflush(stdout);
    warnx("submitted job %s: %s\nIts log will be %s/%s", id, what, run.folder, RUNFILE_LOG);
    int status = request->wait ? follow_job(job->config, id, run.folder, &tail, err) : 0;
    tail_clear(&tail);
    free(what);
    free(id);
    return status;
}

static int send_to_slurm(const struct job *job, const struct request *request,
                         const struct words *after, struct error *err)
{
    struct words options = {0};
    char *script = NULL;
    int status = -1;
    if (sbatch_add_options(job, (struct allocation){.tasks = job->ranks}, &options, err) == 0) {
        depend_add_option(&options, "afterok", after);
        script = script_for_job(job, &options, err);
    }
    if (script && request->mode == DRY_RUN)
        status = fputs(script, stdout) < 0;
    else if (script)
        status = submit(job, request, &options, script, err);
    free(script);
    words_clear(&options);
    return status;
}

int request_job(struct config *config, const struct request *request, struct error *err)
{
    struct job *job = job_create(config, err);
    struct words after = {0};
    int status = -1;
    if (job && (request->unchecked || check_job(job, err) == 0) &&
        depend_find(job, request->mode, &after, err) == 0)
        status = request->mode == LOCAL ? run_here(job, request, err)
                                        : send_to_slurm(job, request, &after, err);
    words_clear(&after);
    job_destroy(job);
    return status;
}
