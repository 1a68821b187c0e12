#include "jobs/runner/prepare.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "jobs/runner/attempt.h"
#include "jobs/script/script.h"
#include "jobs/spec/job.h"
#include "jobs/spec/sbatch.h"
#include "launch/slurm/allocation.h"
#include "rundir/folder/run.h"
#include "rundir/runs/find.h"
#include "rundir/status/status.h"

#include <stdlib.h>

void runner_name_status(const struct job *job, struct job_status *status)
{
    char *name = job_folder_name(job->name);
    snprintf(status->name, sizeof status->name, "%s", name);
    free(name);
    if (!status->created_unix_ms)
        status->created_unix_ms = clock_ns(CLOCK_REALTIME) / 1000000;
}

int runner_choose_run(const struct job *job, const char *name, struct run *run, struct error *err)
{
    struct job_status status = {0};
    char *made = NULL;
    runner_name_status(job, &status);
    if (!name && slurm_own_restarts() > 0)
        made = runs_find_named(job->out, status.name, slurm_own_job());
    if (!name && !made && attempt_name_run(run, job->config, job->out, NULL, err) == 0)
        made = xasprintf("%s-%s", status.name, run->name);
    int result = attempt_name_run(run, job->config, job->out, name ? name : made, err);
    free(made);
    return result;
}

static char *default_script(const struct job *job, struct error *err)
{
    /* What does not suit Slurm may still run here, so the options are a convenience. */
    struct words options = {0};
    struct allocation allocation = {.tasks = job->tasks, .fewer_nodes = true};
    if (job->step || sbatch_add_options(job, allocation, &options, err) < 0)
        words_clear(&options);
    char *script = script_for_job(job, &options, err);
    words_clear(&options);
    return script;
}

int runner_write_files(const struct job *job, const char *folder, const char *script,
                       struct error *err)
{
    char *config = script_config_text(job->config, err);
    int result = config ? record_write_file(folder, RUNFILE_CONFIG, config, err) : -1;
    free(config);
    if (result < 0 || job->step_count) /* Each step has a script of its own. */
        return result;
    char *written = script ? NULL : default_script(job, err);
    result = script || written
                 ? record_write_file(folder, RUNFILE_SCRIPT, script ? script : written, err)
                 : -1;
    free(written);
    return result;
}

int runner_prepare(const struct job *job, struct run *run, const char *script, struct error *err)
{
    struct job_status status;
    if (run_open(run, NULL) < 0)
        return error_system(err, "creating %s", run->folder);
    record_read_status(run->folder, &status);
    runner_name_status(job, &status);
    status.state = JOB_PENDING;
    if (!status.attempts && runner_write_files(job, run->folder, script, err) < 0)
        return -1;
    return record_write_status(run->folder, &status, err);
}
