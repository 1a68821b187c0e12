#include "launch/driver/driver.h"

#include "common/memory.h"
#include "common/process.h"
#include "launch/driver/relay.h"
#include "launch/slurm/srun.h"
#include "rundir/live/pace.h"

#include <err.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct driver {
    struct drive *drive;
    struct relay relay;
    pid_t launcher;
    int stop_signal;
    double insist_at;
    bool has_signalled_launcher;
};

static _Noreturn void become_launcher(const struct driver *driver, bool apart)
{
    enum { EXIT_NOT_RUNNABLE = 126 };
    const struct drive *drive = driver->drive;
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (apart)
        setpgid(0, 0);
    if (drive->viewer && !freopen("/dev/null", "r", stdin))
        _exit(EXIT_NOT_RUNNABLE);
    for (int i = 0; i < RELAY_STREAMS; i++)
        if (driver->relay.writers[i] >= 0)
            dup2(driver->relay.writers[i], STDOUT_FILENO + i);
    signals_restore(drive->signals);
    execvp(drive->command[0], drive->command);
    warn("%s", drive->command[0]);
    _exit(EXIT_NOT_RUNNABLE);
}

static void start_launcher(struct driver *driver)
{
    const struct drive *drive = driver->drive;
    /* In its own group the launcher is spared signals to ours, but cannot read a terminal. */
    bool apart = drive->launcher && (drive->viewer || !isatty(STDIN_FILENO));
    if ((driver->launcher = fork()) < 0)
        err(EXIT_FAILURE, "cannot start %s", drive->command[0]);
    if (driver->launcher == 0)
        become_launcher(driver, apart);
    if (apart)
        setpgid(driver->launcher, 0);
    relay_close_writers(&driver->relay);
    signals_follow(drive->signals, driver->launcher);
}

/* srun answers SIGTERM with a SIGKILL to every rank, so the ranks are stopped through their
 * agents, and the launcher is told only if that does not work. */
static void stop_job(struct driver *driver, int signal)
{
    const double TIMEOUT_S = 30;
    if (driver->stop_signal && signal == SIGINT)
        driver->insist_at = 0;
    if (driver->stop_signal)
        return;
    driver->stop_signal = signal;
    driver->insist_at = pace_now() + TIMEOUT_S;
    writer_order_stop(driver->drive->writer, signal);
}

static void hear_signals(struct driver *driver)
{
    const struct drive *drive = driver->drive;
    struct heard_signal heard;
    while (signals_read(drive->signals, &heard))
        if (drive->launcher && signal_means_stop(heard.number))
            stop_job(driver, heard.number);
    while (signals_take_missed(drive->signals, &heard)) {
        bool for_ranks = heard.number == SIGUSR1 || heard.number == SIGUSR2;
        if (drive->launcher && for_ranks && !drive->launcher->forwards_user_signals &&
            drive->writer->has_folder)
            writer_order_signal(drive->writer, heard.number);
        else if (!drive->launcher || !signal_means_stop(heard.number))
            signal_send(driver->launcher, &heard);
    }
}

static void signal_launcher(struct driver *driver, int signal)
{
    kill(driver->launcher, signal);
    driver->has_signalled_launcher = true;
    driver->insist_at = INFINITY;
}

static bool has_launcher_ended(const struct driver *driver, int *status)
{
    if (waitpid(driver->launcher, status, WNOHANG | WUNTRACED) == 0)
        return false;
    if (WIFSTOPPED(*status))
        signals_stop_with_child(driver->drive->signals);
    return !WIFSTOPPED(*status);
}

static int follow_launcher(struct driver *driver)
{
    struct drive *drive = driver->drive;
    int status;
    while (!has_launcher_ended(driver, &status)) {
        struct pollfd events[] = {{drive->signals->fd, POLLIN, 0},
                                  {drive->writer->socket, POLLIN, 0},
                                  {driver->relay.inputs[0], POLLIN, 0},
                                  {driver->relay.inputs[1], POLLIN, 0}};
        poll(events, COUNT_OF(events),
             pace_timeout_ms(fmin(driver->insist_at, signals_due(drive->signals))));
        if (drive->viewer_pid && waitpid(drive->viewer_pid, NULL, WNOHANG) != 0)
            drive->viewer_pid = 0;
        driver->relay.muted = drive->viewer_pid;
        bool had_output = relay_pump(&driver->relay);
        hear_signals(driver);
        enum writer_news news = events[1].revents ? writer_hear(drive->writer) : WRITER_NOTHING;
        if (news == WRITER_LAUNCHER_HANGS && !had_output)
            signal_launcher(driver, SIGKILL);
        else if (news == WRITER_CANNOT_ORDER || pace_now() >= driver->insist_at)
            signal_launcher(driver, SIGTERM);
    }
    return status;
}

static void log_cancel_notice(struct writer *writer)
{
    char *notice = slurm_find_own_cancel_notice();
    if (notice)
        writer_log(writer, notice, strlen(notice));
    free(notice);
}

int driver_run(struct drive *drive)
{
    struct driver driver = {.drive = drive, .insist_at = INFINITY};
    relay_open(&driver.relay, drive->launcher || drive->viewer ? drive->writer : NULL);
    start_launcher(&driver);
    if (drive->viewer && (drive->viewer_pid = process_start(drive->viewer, NULL)) < 0)
        drive->viewer_pid = 0;
    int wait_status = follow_launcher(&driver), status = process_shell_status(wait_status);
    if (drive->launcher && WIFSIGNALED(wait_status) && !driver.has_signalled_launcher &&
        !driver.stop_signal)
        writer_order_stop(drive->writer, SIGKILL); /* It has left its ranks behind. */
    drive->fatal_signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : driver.stop_signal;
    relay_pump(&driver.relay);
    relay_close(&driver.relay);
    if (status || driver.stop_signal)
        log_cancel_notice(drive->writer);
    return !status && driver.relay.lost_output && drive->launcher
               ? drive->launcher->lost_output_status
               : status;
}
