#include "jobs/steward.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "common/text.h"
#include "jobs/attempt.h"
#include "jobs/case_inputs.h"
#include "jobs/job.h"
#include "jobs/script.h"
#include "jobs/signals.h"
#include "jobs/slurm_options.h"
#include "launch/driver/launcher.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/queue.h"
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

struct steward {
    const struct job *job;
    const struct assignment *assignment;
    struct job_status *status;
    int log;    /* or -1, to share our own output */
    int ending; /* the signal that ends the job, once it has come */
    bool warned;
    int packs_signal;
};

void steward_name_status(const struct job *job, struct job_status *status)
{
    char *name = job_folder_name(job->name);
    snprintf(status->name, sizeof status->name, "%s", name);
    free(name);
    if (!status->created_unix_ms)
        status->created_unix_ms = clock_ns(CLOCK_REALTIME) / 1000000;
}

int steward_choose_run(const struct job *job, const char *name, struct run *run, struct error *err)
{
    struct job_status status = {0};
    char *made = NULL;
    steward_name_status(job, &status);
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

int steward_prepare(const struct job *job, struct run *run, const char *script, struct error *err)
{
    struct job_status status;
    if (run_open(run, NULL) < 0)
        return error_system(err, "creating %s", run->folder);
    record_read_status(run->folder, &status);
    steward_name_status(job, &status);
    status.state = JOB_PENDING;
    if (!status.attempts && write_job_files(job, run->folder, script, err) < 0)
        return -1;
    return record_write_status(run->folder, &status, err);
}

static void remark(const struct steward *steward, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static void remark(const struct steward *steward, const char *format, ...)
{
    int fd = steward->log < 0 ? STDERR_FILENO : steward->log;
    va_list args;
    va_start(args, format);
    dprintf(fd, "run-job: ");
    vdprintf(fd, format, args);
    dprintf(fd, "\n");
    va_end(args);
}

static void save_status(const struct steward *steward, enum job_state state, int exit_status)
{
    struct error err;
    steward->status->state = state;
    steward->status->exit_status = exit_status;
    if (record_write_status(steward->assignment->run.folder, steward->status, &err) < 0)
        remark(steward, "%s", err.text);
}

static int new_signal_of_pack(struct steward *steward)
{
    struct error ignored;
    const char *path = steward->assignment->stop_file;
    char *text = path ? file_read(path, 16, NULL, &ignored) : NULL;
    int signal = text ? (int)strtol(text, NULL, 10) : 0;
    free(text);
    return signal == steward->packs_signal ? 0 : (steward->packs_signal = signal);
}

static int on_signal(int signal, void *context)
{
    struct steward *steward = context;
    if (!signal && !steward->ending)
        signal = new_signal_of_pack(steward);
    if (signal == SIGUSR1 || signal == SIGUSR2) {
        steward->warned |= !steward->job->signal || signal == steward->job->signal;
    } else if (signal) {
        /* Written now, since SIGKILL may follow before the program has ended. */
        steward->ending = signal;
        if (steward->log >= 0)
            launcher_copy_cancel_notice(steward->log);
        save_status(steward, JOB_KILLED, 128 + signal);
    }
    return signal;
}

static int run_script(struct steward *steward, struct error *err)
{
    const struct run *run = &steward->assignment->run;
    char *out = xstrndup(run->folder, strlen(run->folder) - strlen(run->name) - 1);
    char *script = xasprintf("%s/%s", run->folder, RUNFILE_SCRIPT);
    char *attempt = xasprintf("%d", steward->status->attempts);
    setenv("RANKWISE_OUT", out, true);
    setenv("RANKWISE_RUN", run->name, true);
    setenv("RANKWISE_RUN_DIR", run->folder, true);
    setenv("RANKWISE_ATTEMPT", attempt, true);
    setenv("RANKWISE_KEPT", "1", true);
    /* Only the terminal's own group may read from it. */
    struct process_setup setup = {.input = steward->assignment->stop_file ? "" : NULL,
                                  .out = steward->log,
                                  .err = steward->log,
                                  .place =
                                      isatty(STDIN_FILENO) ? PROCESS_WITH_US : PROCESS_OWN_SESSION};
    int status = job_signals_run((char *[]){"bash", script, NULL}, setup, on_signal, steward, err);
    unsetenv("RANKWISE_KEPT");
    free(attempt);
    free(script);
    free(out);
    return status;
}

static void record_case(const struct steward *steward, int status)
{
    struct error err;
    attempt_link_profiles(&steward->assignment->run);
    if (status == 0 && case_inputs_record(steward->job, &steward->assignment->run, &err) < 0)
        remark(steward, "%s", err.text);
}

static void conclude(const struct steward *steward, int status)
{
    if (steward->assignment->is_case)
        record_case(steward, status);
    if (steward->warned && status == 128 + steward->job->signal)
        remark(steward, "the warning signal ended the program, which has no handler for it");
    /* Status 0 can mean "unfinished" only from a program that was told to stop. */
    if (steward->job->unfinished_status[status] && (status || steward->warned) && !steward->ending)
        save_status(steward, JOB_UNFINISHED, status ? status : EX_TEMPFAIL);
    else if (steward->ending)
        save_status(steward, JOB_KILLED, status ? status : 128 + steward->ending);
    else
        save_status(steward, status ? JOB_FAILED : JOB_OK, status);
}

static int make_attempt(struct steward *steward, struct error *err)
{
    struct job_status *status = steward->status;
    const struct assignment *assignment = steward->assignment;
    if (attempt_set_aside(&assignment->run, status->attempts, err) < 0 ||
        write_job_files(steward->job, assignment->run.folder, assignment->script, err) < 0)
        return -1;
    if (status->attempts++)
        remark(steward, "attempt %d of %s", status->attempts, assignment->run.name);
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    steward->warned = false;
    save_status(steward, JOB_RUNNING, 0);
    if (on_signal(job_signals_take(), steward) && (steward->ending || steward->warned)) {
        if (!steward->ending)
            save_status(steward, JOB_UNFINISHED, EX_TEMPFAIL);
        return 0;
    }
    int exit_status = run_script(steward, err);
    status->elapsed_s += (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / 1e9;
    if (exit_status >= 0)
        conclude(steward, exit_status);
    return exit_status < 0 ? -1 : 0;
}

/* Slurm gives a job more time by requeueing it. Anywhere else, it simply starts again. */
static bool goes_on_here(const struct steward *steward, int64_t restarts)
{
    const struct assignment *assignment = steward->assignment;
    bool by_slurm = *slurm_own_job() && (assignment->is_batch_job || steward->warned);
    struct error err;
    if (steward->status->state != JOB_UNFINISHED || steward->packs_signal)
        return false;
    restarts += by_slurm ? slurm_own_restarts() : 0;
    if (restarts >= steward->job->requeue) {
        remark(steward, "unfinished, and `requeue` allows no more; to go on, run it again%s%s",
               steward->job->is_case ? "" : " with --run ",
               steward->job->is_case ? "" : assignment->run.name);
        return false;
    }
    remark(steward, "unfinished; %s, %" PRId64 " of at most %" PRId64 " times",
           by_slurm ? "requeueing" : "starting again", restarts + 1, steward->job->requeue);
    if (by_slurm && slurm_requeue(slurm_own_job(), &err) < 0)
        remark(steward, "%s", err.text);
    return !by_slurm;
}

static int open_log(struct steward *steward, struct error *err)
{
    const struct assignment *assignment = steward->assignment;
    char *path = xasprintf("%s/%s", assignment->run.folder, RUNFILE_LOG);
    int result = 0;
    steward->log = -1;
    if (assignment->is_case) {
        steward->log = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
        result = steward->log < 0 ? error_system(err, "writing %s", path) : 0;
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

int steward_run(const struct job *job, struct assignment *assignment, struct job_status *status,
                struct error *err)
{
    struct steward steward = {.job = job, .assignment = assignment, .status = status};
    job_signals_hold();
    if (run_open(&assignment->run, NULL) < 0)
        return error_system(err, "creating %s", assignment->run.folder);
    if (open_log(&steward, err) < 0)
        return -1;
    record_read_status(assignment->run.folder, status);
    steward_name_status(job, status);
    snprintf(status->slurm_job, sizeof status->slurm_job, "%s", slurm_own_job());
    int result;
    for (int64_t restarts = 0;; restarts++)
        if ((result = make_attempt(&steward, err)) < 0 || !goes_on_here(&steward, restarts))
            break;
    if (result < 0)
        save_status(&steward, JOB_FAILED, EXIT_FAILURE);
    if (steward.log >= 0)
        close(steward.log);
    return result;
}

int steward_claim_and_run(const struct job *job, struct assignment *assignment, struct error *err)
{
    struct job_status status = {0};
    if (file_make_folders(job->out, err) < 0)
        return -1;
    int claim = record_claim(job->out, assignment->run.name);
    if (claim < 0)
        return error_set(err, "%s is running already", assignment->run.folder);
    int result = steward_run(job, assignment, &status, err);
    close(claim);
    return result < 0 ? -1 : status.exit_status;
}
