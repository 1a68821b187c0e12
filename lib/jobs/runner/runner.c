#include "jobs/runner/runner.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "common/text.h"
#include "jobs/runner/attempt.h"
#include "jobs/runner/collect.h"
#include "jobs/runner/prepare.h"
#include "jobs/runner/signals.h"
#include "jobs/spec/job.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/queue.h"
#include "launch/slurm/srun.h"
#include "rundir/folder/access.h"
#include "rundir/folder/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>
#include <unistd.h>

void runner_remark(const struct runner *runner, const char *format, ...)
{
    int fd = runner->log < 0 ? STDERR_FILENO : runner->log;
    va_list args;
    va_start(args, format);
    dprintf(fd, "run-job: ");
    vdprintf(fd, format, args);
    dprintf(fd, "\n");
    va_end(args);
}

static void set_state(const struct runner *runner, enum job_state state, int exit_status)
{
    runner->status->state = state;
    runner->status->exit_status = exit_status;
}

static void save_status(const struct runner *runner)
{
    struct error err;
    runner->status->ended_unix_ms =
        runner->status->state > JOB_RUNNING ? clock_ns(CLOCK_REALTIME) / 1000000 : 0;
    if (record_write_status(runner->assignment->run.folder, runner->status, &err) < 0)
        runner_remark(runner, "%s", err.text);
}

static struct runner *outermost(struct runner *runner)
{
    return runner->assignment->parent ? runner->assignment->parent : runner;
}

static int new_signal_of_pack(struct runner *runner)
{
    const atomic_int *shared = runner->assignment->packs_signal;
    int signal = shared ? *shared : 0;
    return signal == runner->packs_signal ? 0 : (runner->packs_signal = signal);
}

static void note_signal(struct runner *runner, int signal)
{
    if (job_signal_warns(signal)) {
        runner->warned |= !runner->job->signal || signal == runner->job->signal;
        return;
    }
    if (runner->ending)
        return;
    /* Written now, since SIGKILL may follow before the program has ended. */
    runner->ending = signal;
    char *notice = runner->log >= 0 ? slurm_find_own_cancel_notice() : NULL;
    if (notice)
        dprintf(runner->log, "%s", notice);
    free(notice);
    set_state(runner, JOB_KILLED, 128 + signal);
    save_status(runner);
}

static int on_signal(enum signal_news news, int signal, void *context)
{
    struct runner *runner = context;
    if (news == SIGNAL_MISSED)
        return signal;
    if (news == SIGNAL_NONE)
        signal = new_signal_of_pack(outermost(runner));
    for (struct runner *each = runner; signal && each; each = each->assignment->parent)
        note_signal(each, abs(signal));
    return news == SIGNAL_NONE && signal > 0 ? signal : 0;
}

bool runner_must_stop(struct runner *runner)
{
    on_signal(SIGNAL_HEARD, job_signals_take(), runner);
    on_signal(SIGNAL_NONE, 0, runner);
    /* Without `signal`, one that a user sends to a step is that step's own affair. */
    bool is_late = runner->warned && (runner->job->signal || outermost(runner)->packs_signal);
    if (runner->ending)
        set_state(runner, JOB_KILLED, 128 + runner->ending);
    else if (is_late)
        set_state(runner, JOB_UNFINISHED, EX_TEMPFAIL);
    return runner->ending || is_late;
}

static void set_variables(struct runner *runner)
{
    const struct job *job = runner->job;
    const struct run *run = &runner->assignment->run;
    char *out = attempt_parent_folder(run), *attempt = xasprintf("%d", runner->status->attempts);
    setenv("RANKWISE_OUT", out, true);
    setenv("RANKWISE_RUN", run->name, true);
    setenv("RANKWISE_RUN_DIR", runner->assignment->parent ? out : run->folder, true);
    setenv("RANKWISE_ATTEMPT", attempt, true);
    setenv("RANKWISE_CALL", "1", true);
    slurm_prepare_launch(
        (struct slurm_launch){.ranks = job->ranks,
                              .cpus_per_rank = job->cpus_per_rank,
                              .is_step = job->step,
                              .has_neighbours = outermost(runner)->assignment->packs_signal});
    free(attempt);
    free(out);
}

static int run_script(struct runner *runner, struct error *err)
{
    char *script = xasprintf("%s/%s", runner->assignment->run.folder, RUNFILE_SCRIPT);
    set_variables(runner);
    /* Only the terminal's own group may read from it. */
    struct process_setup setup = {.input = outermost(runner)->assignment->packs_signal ? "" : NULL,
                                  .out = runner->log,
                                  .err = runner->log,
                                  .place =
                                      isatty(STDIN_FILENO) ? PROCESS_WITH_US : PROCESS_OWN_SESSION};
    int status = job_signals_run((char *[]){"bash", script, NULL}, setup, on_signal, runner, err);
    unsetenv("RANKWISE_CALL");
    free(script);
    return status;
}

static bool has_file(const struct runner *runner, const char *name)
{
    char *path = xasprintf("%s/%s", runner->assignment->run.folder, name);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

/* The script has put the command that failed in the status, if it could. */
static void explain_early_end(const struct runner *runner)
{
    struct job_status *status = runner->status, noted;
    record_read_status(runner->assignment->run.folder, &noted);
    if (*noted.cause)
        memcpy(status->cause, noted.cause, sizeof status->cause);
    else
        snprintf(status->cause, sizeof status->cause,
                 "setup exited with status %d before the program was started", status->exit_status);
}

int runner_launch(struct runner *runner, struct error *err)
{
    const struct job *job = runner->job;
    int status = run_script(runner, err);
    if (status < 0)
        return -1;
    bool warning_ended_it = runner->warned && status == 128 + job->signal;
    bool began = has_file(runner, RUNFILE_BUILD);
    if (runner->ending) {
        set_state(runner, JOB_KILLED, status ? status : 128 + runner->ending);
    } else if (job->unfinished_status[status] && (status || runner->warned)) {
        /* Status 0 can mean "unfinished" only from a program that was told to stop. */
        set_state(runner, JOB_UNFINISHED, status ? status : EX_TEMPFAIL);
    } else if (warning_ended_it && !began) {
        set_state(runner, JOB_UNFINISHED, EX_TEMPFAIL);
    } else if (warning_ended_it) {
        /* A step that saves nothing starts again from the files of the step before. */
        set_state(runner, job->step ? JOB_KILLED : JOB_FAILED, status);
        snprintf(runner->status->cause, sizeof runner->status->cause,
                 "the warning signal ended the program, which has no handler for it");
        runner_remark(runner, "%s", runner->status->cause);
    } else {
        set_state(runner, status ? JOB_FAILED : JOB_OK, status);
        if (status && !began)
            explain_early_end(runner);
    }
    return 0;
}

/* The launch writes the report, unless it never began, was killed, or does not know the cause. */
static void complete_report(const struct runner *runner)
{
    const struct job_status *status = runner->status;
    bool is_due =
        runner->job->step_count ||
        (status->state != JOB_OK && (*status->cause || !has_file(runner, RUNFILE_REPORT)));
    if (is_due && !text_is_among("--no-collect", (const char *const *)runner->job->launch.items))
        runner_collect(runner->assignment->run.folder,
                       runner->log >= 0 ? runner->log : STDERR_FILENO);
}

static int make_attempt(struct runner *runner, struct error *err)
{
    struct job_status *status = runner->status;
    const struct assignment *assignment = runner->assignment;
    if (attempt_set_aside(&assignment->run, status->attempts, err) < 0 ||
        runner_write_files(runner->job, assignment->run.folder, assignment->script, err) < 0)
        return -1;
    if (status->attempts++)
        runner_remark(runner, "attempt %d of %s", status->attempts, assignment->run.name);
    int64_t start_ns = clock_ns(CLOCK_MONOTONIC);
    runner->warned = false;
    *status->cause = '\0';
    set_state(runner, JOB_RUNNING, 0);
    save_status(runner);
    int result = runner_must_stop(runner)
                     ? 0
                     : (assignment->launch ? assignment->launch : runner_launch)(runner, err);
    status->elapsed_s += (double)(clock_ns(CLOCK_MONOTONIC) - start_ns) / 1e9;
    if (result < 0)
        return -1;
    save_status(runner);
    complete_report(runner);
    return 0;
}

/* Slurm gives a job more time by requeueing it. Anywhere else, it simply starts again. */
static bool goes_on_here(const struct runner *runner, int64_t restarts)
{
    const struct assignment *assignment = runner->assignment;
    bool by_slurm = *slurm_own_job() && (assignment->is_batch_job || runner->warned);
    struct error err;
    if (runner->status->state != JOB_UNFINISHED || runner->packs_signal || assignment->parent)
        return false;
    restarts += by_slurm ? slurm_own_restarts() : 0;
    if (restarts >= runner->job->requeue) {
        runner_remark(runner,
                      "the program is unfinished, and `requeue` allows no more attempts; to "
                      "continue, run it again%s%s",
                      runner->job->is_case ? "" : " with --run ",
                      runner->job->is_case ? "" : assignment->run.name);
        return false;
    }
    runner_remark(runner, "the program is unfinished; %s, %" PRId64 " of at most %" PRId64 " times",
                  by_slurm ? "requeueing" : "starting again", restarts + 1, runner->job->requeue);
    if (by_slurm && slurm_requeue(slurm_own_job(), &err) < 0)
        runner_remark(runner, "%s", err.text);
    return !by_slurm;
}

static int open_log(struct runner *runner, struct error *err)
{
    const struct assignment *assignment = runner->assignment;
    char *path = xasprintf("%s/%s", assignment->run.folder, RUNFILE_LOG);
    int result = 0;
    runner->log = -1;
    if (assignment->is_case) {
        runner->log = run_file_create(assignment->run.folder, RUNFILE_LOG, O_WRONLY | O_APPEND);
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
    if (result < 0) {
        set_state(&runner, JOB_FAILED, EXIT_FAILURE);
        snprintf(status->cause, sizeof status->cause, "%.*s", (int)sizeof status->cause - 1,
                 err->text);
        save_status(&runner);
    }
    if (runner.log >= 0)
        close(runner.log);
    return result;
}

int runner_claim_and_run(const struct job *job, struct assignment *assignment, struct error *err)
{
    struct job_status status = {0};
    if (file_make_folders(job->out, err) < 0)
        return -1;
    int claim = attempt_claim(&assignment->run);
    if (claim < 0)
        return error_set(err, "%s is running already", assignment->run.folder);
    int result = runner_run(job, assignment, &status, err);
    close(claim);
    return result < 0 ? -1 : status.exit_status;
}
