#include "launch/signals/signals.h"

#include "common/memory.h"
#include "launch/signals/helper.h"
#include "rundir/live/pace.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A sender that walks a list of processes has this long to reach the witness too. */
static const double BROADCAST_S = 0.1;

int signals_open(struct signals *signals)
{
    *signals = (struct signals){.witness_socket = -1, .look_at = INFINITY};
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &signals->original_mask);
    /* While it is ignored, a child's status is thrown away. */
    signals->ignored_children = signal(SIGCHLD, SIG_DFL) == SIG_IGN;
    return signals->fd = signalfd(-1, &all, SFD_NONBLOCK | SFD_CLOEXEC);
}

void signals_restore(const struct signals *signals)
{
    if (signals->ignored_children)
        signal(SIGCHLD, SIG_IGN);
    sigprocmask(SIG_SETMASK, &signals->original_mask, NULL);
}

/* Its signals stay pending in the kernel until it is asked, so it need not run in time. */
static _Noreturn void be_witness(int socket)
{
    static const struct timespec no_wait;
    sigset_t all, seen;
    sigfillset(&all);
    for (char question; read(socket, &question, sizeof question) > 0;) {
        sigemptyset(&seen);
        for (int number; (number = sigtimedwait(&all, NULL, &no_wait)) > 0;)
            sigaddset(&seen, number);
        send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
}

static bool has_witness(const struct signals *signals)
{
    siginfo_t info;
    return signals->witness > 0 &&
           waitid(P_PID, (id_t)signals->witness, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* A child that has left our process group, as `timeout` does, no longer gets what is sent to that
 * group. The witness then leaves too. */
static void keep_witness_beside_child(struct signals *signals)
{
    const double LONGEST_PERIOD_S = 10;
    pid_t group = getpgid(signals->child);
    signals->look_period_s = MIN(2 * signals->look_period_s, LONGEST_PERIOD_S);
    signals->look_at = pace_now() + signals->look_period_s;
    if (group > 0 && has_witness(signals))
        setpgid(signals->witness, group == getpgrp() ? group : 0);
}

void signals_follow(struct signals *signals, pid_t child)
{
    const double FIRST_PERIOD_S = 0.01;
    if (!signals->witness &&
        (signals->witness = helper_fork("rankwise-witness", &signals->witness_socket)) == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        be_witness(signals->witness_socket);
    }
    signals->child = child;
    signals->look_period_s = FIRST_PERIOD_S;
    keep_witness_beside_child(signals);
}

void signals_unfollow(struct signals *signals)
{
    if (has_witness(signals))
        kill(signals->witness, SIGKILL);
    signals->look_at = INFINITY;
}

void signals_close(struct signals *signals)
{
    signals_unfollow(signals);
    if (has_witness(signals))
        waitpid(signals->witness, NULL, 0);
    if (signals->witness_socket >= 0)
        close(signals->witness_socket);
    close(signals->fd);
    signals->witness = 0;
    signals->witness_socket = signals->fd = -1;
}

static void forget(struct signals *signals, size_t index)
{
    struct heard_signal *gone = &signals->undecided[index];
    memmove(gone, gone + 1, (--signals->undecided_count - index) * sizeof *gone);
}

static bool signal_suspends(int signal)
{
    return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

/* As in the kernel, and so in the witness, where each of the two discards the other. */
static bool cancel_each_other(int a, int b)
{
    return (a == SIGCONT && signal_suspends(b)) || (b == SIGCONT && signal_suspends(a));
}

bool signals_read(struct signals *signals, struct heard_signal *heard)
{
    struct signalfd_siginfo info;
    do {
        if (signals->undecided_count == COUNT_OF(signals->undecided) ||
            read(signals->fd, &info, sizeof info) != sizeof info)
            return false;
        /* The kernel names us as the sender of our own SIGPIPE or SIGXFSZ. */
    } while (info.ssi_signo == SIGCHLD || (pid_t)info.ssi_pid == getpid());
    *heard = (struct heard_signal){.number = (int)info.ssi_signo,
                                   .sender = (pid_t)info.ssi_pid,
                                   .has_value = info.ssi_code == SI_QUEUE,
                                   .value.sival_ptr = (void *)(uintptr_t)info.ssi_ptr,
                                   .at = pace_now()};
    for (size_t i = signals->undecided_count; i-- > 0;)
        if (cancel_each_other(heard->number, signals->undecided[i].number))
            forget(signals, i);
    signals->undecided[signals->undecided_count++] = *heard;
    if (heard->number == SIGCONT || signal_suspends(heard->number))
        signals->suspending = heard->number == SIGCONT ? 0 : heard->number;
    return true;
}

static void ask_witness(struct signals *signals)
{
    const double TIMEOUT_S = 2;
    sigset_t seen;
    if (send(signals->witness_socket, "?", 1, MSG_NOSIGNAL) != 1 ||
        !helper_receive(signals->witness_socket, &seen, sizeof seen, TIMEOUT_S))
        return;
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&seen, number) > 0)
            signals->witnessed_at[number] = pace_now();
}

static bool is_cancelled(int number)
{
    sigset_t pending;
    return signal_suspends(number) && sigpending(&pending) == 0 && sigismember(&pending, SIGCONT);
}

bool signals_take_missed(struct signals *signals, struct heard_signal *missed)
{
    if (pace_now() >= signals->look_at)
        keep_witness_beside_child(signals);
    while (signals->undecided_count && pace_now() >= signals->undecided[0].at + BROADCAST_S) {
        *missed = signals->undecided[0];
        forget(signals, 0);
        ask_witness(signals);
        if (signals->witnessed_at[missed->number] < missed->at - BROADCAST_S &&
            !is_cancelled(missed->number))
            return true;
    }
    return false;
}

double signals_due(const struct signals *signals)
{
    return MIN(signals->look_at,
               signals->undecided_count ? signals->undecided[0].at + BROADCAST_S : INFINITY);
}

void signal_send(pid_t pid, const struct heard_signal *signal)
{
    if (signal->has_value)
        sigqueue(pid, signal->number, signal->value);
    else
        kill(pid, signal->number);
}

bool signal_means_stop(int signal)
{
    struct sigaction action;
    return (signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT) &&
           sigaction(signal, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

void signals_stop_with_child(struct signals *signals)
{
    if (signals->suspending && !is_cancelled(signals->suspending))
        signal_act_by_default(signals->suspending);
}

void signal_act_by_default(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}
