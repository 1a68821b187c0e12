#include "jobs/runner/signals.h"

#include "common/error.h"
#include "common/memory.h"

#include <sys/wait.h>

enum { TICK_NS = 100000000 };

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

int job_signals_run(char *const *argv, struct process_setup setup, signal_listener *listener,
                    void *context, struct error *err)
{
    sigset_t signals = job_signals();
    setup.defaulted = &signals;
    pid_t pid = process_start(argv, &setup);
    if (pid < 0)
        return error_system(err, "starting %s", argv[0]);

    bool apart = setup.place != PROCESS_WITH_US;
    siginfo_t end = {0}, info;
    sigaddset(&signals, SIGCHLD);
    while (waitid(P_PID, pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && !end.si_pid) {
        int came = sigtimedwait(&signals, &info, &(struct timespec){.tv_nsec = TICK_NS});
        int signal = listener(came > 0 && came != SIGCHLD ? came : 0, context);
        bool has_it = came == SIGINT && info.si_code == SI_KERNEL && !apart;
        if (signal && !has_it)
            kill(pid, signal);
    }
    /* A signal to the whole job may have ended the child before we took ours. */
    listener(job_signals_take(), context);
    /* A shell that a signal ends leaves the command that it was waiting for. */
    if (apart && end.si_pid && end.si_code != CLD_EXITED)
        kill(-pid, SIGTERM);
    return process_wait(pid);
}
