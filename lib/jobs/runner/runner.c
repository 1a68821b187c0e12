#include "jobs/runner/runner.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "common/text.h"
#include "jobs/runner/attempt.h"
#include "jobs/runner/inputs.h"
#include "jobs/runner/signals.h"
#include "jobs/script/script.h"
#include "jobs/spec/job.h"
#include "jobs/spec/slurm_options.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/queue.h"
#include "launch/slurm/srun.h"
#include "rundir/folder/files.h"
#include "rundir/runs/find.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

struct runner {
    const struct job *job;
    const struct assignment *assignment;
    struct job_status *status;
    int log;    /* or -1, to share our own output */
    int ending; /* the signal that ends the job, once it has come */
    bool warned;
    int packs_signal;
};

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
    unsetenv("RANKWISE_RUN"); /* It would be that of a job that we are in. */
    if (!name && slurm_own_restarts() > 0)
        made = runs_find_named(job->out, status.name, slurm_own_job());
    if (!name && !made && run_choose(run, job->out, NULL, NULL) == 0)
        made = xasprintf("%s-%s", status.name, run->name);
    int result = run_choose(run, job->out, name ? name : made, NULL);
    free(made);
    if (result < 0 && errno == EINVAL)
        return error_set(err, "a run's name has only letters, digits and - _ + =, unlike '%s'",
                         name);
    return result < 0 ? error_system(err, "%s", job->out) : 0;
}

static char *default_script(const struct job *job, struct error *err)
{
    /* What does not suit Slurm may still run here, so the options are a convenience. */
    struct words options = {0};
    struct allocation allocation = {.tasks = job->ranks, .fewer_nodes = true};
    if (slurm_add_options(job, allocation, &options, err) < 0)
        words_clear(&options);
    char *script = script_for_job(job, &options, err);
    words_clear(&options);
    return script;
}

static int write_job_files(const struct job *job, const char *folder, const char *script,
                           struct error *err)
{
    char *config = script_config_text(job->config, err);
    char *written = config && !script ? default_script(job, err) : NULL;
    int result = -1;
    if (config && (script || written) &&
        record_write_file(folder, RUNFILE_CONFIG, config, err) == 0)
        result = record_write_file(folder, RUNFILE_SCRIPT, script ? script : written, err);
    free(written);
    free(config);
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
    if (!status.attempts && write_job_files(job, run->folder, script, err) < 0)
        return -1;
    return record_write_status(run->folder, &status, err);
}

static void remark(const struct runner *runner, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static void remark(const struct runner *runner, const char *format, ...)
{
    int fd = runner->log < 0 ? STDERR_FILENO : runner->log;
    va_list args;
    va_start(args, format);
    dprintf(fd, "run-job: ");
    vdprintf(fd, format, args);
    dprintf(fd, "\n");
    va_end(args);
}

static void save_status(const struct runner *runner, enum job_state state, int exit_status)
{
    struct error err;
    runner->status->state = state;
    runner->status->exit_status = exit_status;
    if (record_write_status(runner->assignment->run.folder, runner->status, &err) < 0)
        remark(runner, "%s", err.text);
}

static int new_signal_of_pack(struct runner *runner)
{
    struct error ignored;
    const char *path = runner->assignment->stop_file;
    char *text = path ? file_read(path, 16, NULL, &ignored) : NULL;
    int signal = text ? (int)strtol(text, NULL, 10) : 0;
    free(text);
    return signal == runner->packs_signal ? 0 : (runner->packs_signal = signal);
}

static int on_signal(int signal, void *context)
{
    struct runner *runner = context;
    if (!signal && !runner->ending)
        signal = new_signal_of_pack(runner);
    if (signal == SIGUSR1 || signal == SIGUSR2) {
        runner->warned |= !runner->job->signal || signal == runner->job->signal;
    } else if (signal) {
        /* Written now, since SIGKILL may follow before the program has ended. */
        runner->ending = signal;
        char *notice = runner->log >= 0 ? slurm_find_own_cancel_notice() : NULL;
        if (notice)
            dprintf(runner->log, "%s", notice);
        free(notice);
        save_status(runner, JOB_KILLED, 128 + signal);
    }
    return signal;
}

static int run_script(struct runner *runner, struct error *err)
{
    const struct run *run = &runner->assignment->run;
    char *out = xstrndup(run->folder, strlen(run->folder) - strlen(run->name) - 1);
    char *script = xasprintf("%s/%s", run->folder, RUNFILE_SCRIPT);
    char *attempt = xasprintf("%d", runner->status->attempts);
    setenv("RANKWISE_OUT", out, true);
    setenv("RANKWISE_RUN", run->name, true);
    setenv("RANKWISE_RUN_DIR", run->folder, true);
    setenv("RANKWISE_ATTEMPT", attempt, true);
    setenv("RANKWISE_CALL", "1", true);
    /* Only the terminal's own group may read from it. */
    struct process_setup setup = {.input = runner->assignment->stop_file ? "" : NULL,
                                  .out = runner->log,
                                  .err = runner->log,
                                  .place =
                                      isatty(STDIN_FILENO) ? PROCESS_WITH_US : PROCESS_OWN_SESSION};
    int status = job_signals_run((char *[]){"bash", script, NULL}, setup, on_signal, runner, err);
    unsetenv("RANKWISE_CALL");
    free(attempt);
    free(script);
    free(out);
    return status;
}

static void record_case(const struct runner *runner, int status)
{
    struct error err;
    attempt_link_profiles(&runner->assignment->run);
    if (status == 0 && inputs_record(runner->job, &runner->assignment->run, &err) < 0)
        remark(runner, "%s", err.text);
}

static void conclude(const struct runner *runner, int status)
{
    if (runner->assignment->is_case)
        record_case(runner, status);
    if (runner->warned && status == 128 + runner->job->signal)
        remark(runner, "the warning signal ended the program, which has no handler for it");
    /* Status 0 can mean "unfinished" only from a program that was told to stop. */
    if (runner->job->unfinished_status[status] && (status || runner->warned) && !runner->ending)
        save_status(runner, JOB_UNFINISHED, status ? status : EX_TEMPFAIL);
    else if (runner->ending)
        save_status(runner, JOB_KILLED, status ? status : 128 + runner->ending);
    else
        save_status(runner, status ? JOB_FAILED : JOB_OK, status);
}

static int make_attempt(struct runner *runner, struct error *err)
{
    struct job_status *status = runner->status;
    const struct assignment *assignment = runner->assignment;
    if (attempt_set_aside(&assignment->run, status->attempts, err) < 0 ||
        write_job_files(runner->job, assignment->run.folder, assignment->script, err) < 0)
        return -1;
    if (status->attempts++)
        remark(runner, "attempt %d of %s", status->attempts, assignment->run.name);
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    runner->warned = false;
    save_status(runner, JOB_RUNNING, 0);
    if (on_signal(job_signals_take(), runner) && (runner->ending || runner->warned)) {
        if (!runner->ending)
            save_status(runner, JOB_UNFINISHED, EX_TEMPFAIL);
        return 0;
    }
    int exit_status = run_script(runner, err);
    status->elapsed_s += (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / 1e9;
    if (exit_status >= 0)
        conclude(runner, exit_status);
    return exit_status < 0 ? -1 : 0;
}

/* Slurm gives a job more time by requeueing it. Anywhere else, it simply starts again. */
static bool goes_on_here(const struct runner *runner, int64_t restarts)
{
    const struct assignment *assignment = runner->assignment;
    bool by_slurm = *slurm_own_job() && (assignment->is_batch_job || runner->warned);
    struct error err;
    if (runner->status->state != JOB_UNFINISHED || runner->packs_signal)
        return false;
    restarts += by_slurm ? slurm_own_restarts() : 0;
    if (restarts >= runner->job->requeue) {
        remark(runner, "unfinished, and `requeue` allows no more; to go on, run it again%s%s",
               runner->job->is_case ? "" : " with --run ",
               runner->job->is_case ? "" : assignment->run.name);
        return false;
    }
    remark(runner, "unfinished; %s, %" PRId64 " of at most %" PRId64 " times",
           by_slurm ? "requeueing" : "starting again", restarts + 1, runner->job->requeue);
    if (by_slurm && slurm_requeue(slurm_own_job(), &err) < 0)
        remark(runner, "%s", err.text);
    return !by_slurm;
}

static int open_log(struct runner *runner, struct error *err)
{
    const struct assignment *assignment = runner->assignment;
    char *path = xasprintf("%s/%s", assignment->run.folder, RUNFILE_LOG);
    int result = 0;
    runner->log = -1;
    if (assignment->is_case) {
        runner->log = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
        result = runner->log < 0 ? error_system(err, "writing %s", path) : 0;
    } else if (assignment->is_batch_job) {
        /* Submitted by hand, the job has its log wherever sbatch put it. */
        char *slurms = realpath("/proc/self/fd/1", NULL);
        if (slurms && !text_starts_with(slurms, "/dev/") && symlink(slurms, path) < 0)
            errno = 0;
        free(slurms);
    }
    free(path);
    return result;
}

int runner_run(const struct job *job, struct assignment *assignment, struct job_status *status,
               struct error *err)
{
    struct runner runner = {.job = job, .assignment = assignment, .status = status};
    job_signals_hold();
    slurm_prepare_launches();
    if (run_open(&assignment->run, NULL) < 0)
        return error_system(err, "creating %s", assignment->run.folder);
    if (open_log(&runner, err) < 0)
        return -1;
    record_read_status(assignment->run.folder, status);
    runner_name_status(job, status);
    snprintf(status->slurm_job, sizeof status->slurm_job, "%s", slurm_own_job());
    int result;
    for (int64_t restarts = 0;; restarts++)
        if ((result = make_attempt(&runner, err)) < 0 || !goes_on_here(&runner, restarts))
            break;
    if (result < 0)
        save_status(&runner, JOB_FAILED, EXIT_FAILURE);
    if (runner.log >= 0)
        close(runner.log);
    return result;
}

int runner_claim_and_run(const struct job *job, struct assignment *assignment, struct error *err)
{
    struct job_status status = {0};
    if (file_make_folders(job->out, err) < 0)
        return -1;
    int claim = record_claim(job->out, assignment->run.name);
    if (claim < 0)
        return error_set(err, "%s is running already", assignment->run.folder);
    int result = runner_run(job, assignment, &status, err);
    close(claim);
    return result < 0 ? -1 : status.exit_status;
}
