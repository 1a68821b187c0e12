#include "launch/driver/driver.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "launch/driver/launcher.h"
#include "launch/driver/relay.h"
#include "launch/supervisor/supervisor.h"
#include "rundir/live/board.h"
#include "rundir/live/pace.h"

#include <err.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

struct driver {
    struct drive *drive;
    pid_t launcher;
    int stop_signal;
    double insist_at;
    double look_at; /* whether mpirun has outlived the ranks */
    int idle_looks;
};

static void start_launcher(struct driver *driver, struct relay *relay, const sigset_t *mask)
{
    const struct drive *drive = driver->drive;
    /* In its own group the launcher is spared signals to ours, but cannot read a terminal. */
    bool apart = !drive->bare && (drive->viewer || !isatty(STDIN_FILENO));
    struct process_setup setup = {.input = drive->viewer ? "" : NULL,
                                  .out = relay->writers[0],
                                  .err = relay->writers[1],
                                  .place = apart ? PROCESS_OWN_GROUP : PROCESS_WITH_US,
                                  .blocked = mask};
    if ((driver->launcher = process_start(drive->command, &setup)) < 0)
        err(EXIT_FAILURE, "cannot start %s", drive->command[0]);
    relay_close_writers(relay);
}

/* srun answers SIGTERM with a SIGKILL to every rank, so the ranks are stopped through their
 * agents, and the launcher is told only if that does not work. */
static void stop_job(struct driver *driver, int signal)
{
    const double TIMEOUT_S = 30;
    struct error ignored;
    if (driver->stop_signal && signal == SIGINT)
        driver->insist_at = 0;
    if (driver->stop_signal)
        return;
    driver->stop_signal = signal;
    bool ordered = live_interrupt(driver->drive->folder, signal, &ignored) == 0;
    driver->insist_at = ordered ? pace_now() + TIMEOUT_S : 0;
}

static void hear_signals(struct driver *driver, int signals)
{
    struct signalfd_siginfo info;
    while (read(signals, &info, sizeof info) == sizeof info) {
        int signal = (int)info.ssi_signo;
        bool passes =
            driver->drive->bare ? signal != SIGCHLD : signal == SIGUSR1 || signal == SIGUSR2;
        if (passes && !signal_reached_children(&info))
            kill(driver->launcher, signal);
        else if (!driver->drive->bare && signal_means_stop(signal))
            stop_job(driver, signal);
    }
}

static bool is_stopped_and_over(const char *folder)
{
    struct orders orders;
    struct heartbeats beats = {0};
    struct error ignored;
    bool over = orders_read(folder, &orders) == 0 && orders.stop.cause &&
                heartbeats_read(&beats, folder, &ignored) == 0 && heartbeats_are_whole(&beats) &&
                !heartbeats_are_live(&beats);
    heartbeats_clear(&beats);
    return over;
}

/* Open MPI 4's mpirun can deadlock as it exits, if a rank was ended inside MPI_Finalize. It is then
 * deaf to SIGTERM, and would hold the allocation for ever. */
static void end_stuck_mpirun(struct driver *driver)
{
    const double PERIOD_S = 0.5, TIMEOUT_S = 3;
    driver->look_at = pace_now() + PERIOD_S;
    driver->idle_looks = is_stopped_and_over(driver->drive->folder) ? driver->idle_looks + 1 : 0;
    if (driver->idle_looks * PERIOD_S > TIMEOUT_S)
        kill(driver->launcher, SIGKILL);
}

static int follow_launcher(struct driver *driver, int signals, struct relay *relay)
{
    int status;
    while (waitpid(driver->launcher, &status, WNOHANG) == 0) {
        struct pollfd events[] = {
            {signals, POLLIN, 0}, {relay->inputs[0], POLLIN, 0}, {relay->inputs[1], POLLIN, 0}};
        int ready = poll(events, COUNT_OF(events),
                         pace_timeout_ms(fmin(driver->insist_at, driver->look_at)));
        /* Not while it still has output to pass on. */
        if (!ready && pace_now() >= driver->look_at)
            end_stuck_mpirun(driver);
        pid_t *viewer = &driver->drive->viewer_pid;
        if (*viewer && waitpid(*viewer, NULL, WNOHANG) != 0)
            *viewer = 0;
        relay->muted = *viewer;
        relay_pump(relay);
        hear_signals(driver, signals);
        if (pace_now() >= driver->insist_at) {
            kill(driver->launcher, SIGTERM);
            driver->insist_at = INFINITY;
        }
    }
    return process_shell_status(status);
}

/* When a launcher kills its ranks outright, their agents are still saving as it exits. */
static bool await_agents(const char *folder)
{
    enum { PAUSE_MS = 10 };
    struct heartbeats beats = {0};
    struct error ignored;
    double deadline = pace_now() + 2;
    while (heartbeats_read(&beats, folder, &ignored) == 0 && heartbeats_are_live(&beats) &&
           pace_now() < deadline)
        poll(NULL, 0, PAUSE_MS * (int)beats.count);
    bool ended = !heartbeats_are_live(&beats);
    heartbeats_clear(&beats);
    return ended;
}

/* A launcher that kills the ranks may report its own signal, and not why the job ended. */
static int settle_status(const struct driver *driver, int status)
{
    struct orders orders;
    if (orders_read(driver->drive->folder, &orders) == 0 && orders.stop.status)
        return orders.stop.status;
    return status && driver->stop_signal && (status == 1 || status > 128)
               ? 128 + driver->stop_signal
               : status;
}

static void record_status(const char *folder, int status)
{
    struct output output;
    struct error ignored;
    char *path = xasprintf("%s/exit-status", folder);
    if (output_open(&output, path, &ignored) == 0) {
        fprintf(output.stream, "%d\n", status);
        output_commit(&output, &ignored);
    }
    free(path);
}

int driver_run(struct drive *drive)
{
    const char *name = basename(drive->command[0]);
    bool is_mpirun = text_starts_with(name, "mpirun") || text_starts_with(name, "mpiexec");
    struct driver driver = {
        .drive = drive, .insist_at = INFINITY, .look_at = is_mpirun ? pace_now() : INFINITY};
    sigset_t mask;
    int signals = signals_take_over(&mask);
    struct relay relay;
    relay_open(&relay, drive->bare && !drive->viewer ? NULL : drive->folder);
    start_launcher(&driver, &relay, &mask);
    if (drive->viewer && (drive->viewer_pid = process_start(drive->viewer, NULL)) < 0)
        drive->viewer_pid = 0;
    int status = follow_launcher(&driver, signals, &relay);
    relay_pump(&relay);
    if (status || driver.stop_signal)
        launcher_copy_cancel_notice(relay.log);
    relay_close(&relay);
    /* A launcher that crashes leaves its ranks running. */
    struct error ignored;
    if (!await_agents(drive->folder) && status &&
        live_interrupt(drive->folder, SIGKILL, &ignored) == 0)
        await_agents(drive->folder);
    status = settle_status(&driver, status);
    record_status(drive->folder, status);
    close(signals);
    return status;
}
