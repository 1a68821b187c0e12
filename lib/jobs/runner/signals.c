#include "jobs/runner/signals.h"

#include "common/error.h"
#include "common/memory.h"
#include "launch/signals/signals.h"
#include "rundir/live/pace.h"

#include <math.h>
#include <poll.h>
#include <sys/wait.h>

bool job_signal_warns(int signal)
{
    return signal == SIGUSR1 || signal == SIGUSR2;
}

static sigset_t job_signals(void)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;
        /* Under nohup, a hang-up is to end nothing. */
        if (signals[i] != SIGHUP || sigaction(SIGHUP, NULL, &action) < 0 ||
            action.sa_handler != SIG_IGN)
            sigaddset(&set, signals[i]);
    }
    return set;
}

void job_signals_hold(void)
{
    sigset_t set = job_signals();
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGPIPE);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

int job_signals_take(void)
{
    sigset_t set = job_signals();
    int signal = sigtimedwait(&set, NULL, &(struct timespec){0});
    return signal > 0 ? signal : 0;
}

static void send_on(pid_t pid, int signal)
{
    if (signal)
        kill(pid, signal);
}

static void hear(struct signals *signals, signal_listener *listener, void *context)
{
    sigset_t ours = job_signals();
    for (struct heard_signal heard; signals_read(signals, &heard);)
        if (sigismember(&ours, heard.number) > 0)
            listener(SIGNAL_HEARD, heard.number, context);
}

static void follow(struct signals *signals, pid_t pid, siginfo_t *end, signal_listener *listener,
                   void *context)
{
    const double TICK_S = 0.1;
    struct heard_signal heard;
    signals_follow(signals, pid);
    for (bool ended = false; !ended;) {
        poll(&(struct pollfd){signals->fd, POLLIN, 0}, 1,
             pace_timeout_ms(fmin(signals_due(signals), pace_now() + TICK_S)));
        hear(signals, listener, context);
        ended = waitid(P_PID, pid, end, WEXITED | WNOHANG | WNOWAIT) < 0 || end->si_pid;
        while (!ended && signals_take_missed(signals, &heard))
            send_on(pid, listener(SIGNAL_MISSED, heard.number, context));
        send_on(pid, listener(SIGNAL_NONE, 0, context));
    }
    /* A signal to the whole job may have ended the child before we took ours. */
    hear(signals, listener, context);
}

int job_signals_run(char *const *argv, struct process_setup setup, signal_listener *listener,
                    void *context, struct error *err)
{
    struct signals signals;
    sigset_t defaulted = job_signals(), suspending;
    siginfo_t end = {0};
    if (signals_open(&signals) < 0)
        return error_system(err, "waiting for signals");
    /* Ctrl-Z stops us, as it does the child. */
    sigemptyset(&suspending);
    sigaddset(&suspending, SIGTSTP);
    sigaddset(&suspending, SIGTTIN);
    sigaddset(&suspending, SIGTTOU);
    sigprocmask(SIG_UNBLOCK, &suspending, NULL);
    setup.defaulted = &defaulted;
    pid_t pid = process_start(argv, &setup);
    if (pid < 0)
        error_system(err, "starting %s", argv[0]);
    else
        follow(&signals, pid, &end, listener, context);
    signals_close(&signals);
    sigprocmask(SIG_SETMASK, &signals.original_mask, NULL);
    /* A shell that a signal ends leaves the command that it was waiting for. */
    if (setup.place != PROCESS_WITH_US && end.si_pid && end.si_code != CLD_EXITED)
        kill(-pid, SIGTERM);
    return pid < 0 ? -1 : process_wait(pid);
}
