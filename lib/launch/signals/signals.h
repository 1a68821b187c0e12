/* signals.h: standing between a sender and a child, so that the child gets each signal once.
 *
 * Some senders signal only us: Slurm under cgroups, or `kill PID`. Others signal our whole process
 * group or all our descendants, and the child has the signal already. Nothing in a signal says
 * which, so a witness is kept beside the child: an idle process that gets what is broadcast and
 * nothing else. A signal that it has not seen after a short wait is passed on. */
#ifndef RANKWISE_LAUNCH_SIGNALS_SIGNALS_H
#define RANKWISE_LAUNCH_SIGNALS_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct heard_signal {
    int number;
    pid_t sender; /* 0 for the kernel */
    bool has_value;
    union sigval value; /* from sigqueue */
    double at;          /* by pace_now */
};

struct signals {
    int fd; /* readable when signals_read has something */
    sigset_t original_mask;
    bool ignored_children;

    pid_t child, witness;
    int witness_socket;
    double witnessed_at[NSIG];
    double look_at, look_period_s; /* whether the child has left our process group */
    struct heard_signal undecided[64];
    size_t undecided_count;
    int suspending; /* SIGTSTP or its like, heard since the last SIGCONT */
};

/* Block every signal, to read them from now on. Returns -1 with errno on failure. */
int signals_open(struct signals *signals);
/* In a child, before exec: put back the mask and dispositions that we were started with. */
void signals_restore(const struct signals *signals);
/* CHILD, which may be a grandchild, is the one to be signalled from now on. Starts the witness. */
void signals_follow(struct signals *signals, pid_t child);
/* The child has ended, so the witness can go while we finish. */
void signals_unfollow(struct signals *signals);
/* End the witness. The signals stay blocked. */
void signals_close(struct signals *signals);

/* The next signal that has arrived, SIGCHLD apart. Returns false if there is none. */
bool signals_read(struct signals *signals, struct heard_signal *heard);
/* The next of those that is now known to have missed the child. Returns false if there is none. */
bool signals_take_missed(struct signals *signals, struct heard_signal *missed);
/* When to call signals_take_missed again, by pace_now. */
double signals_due(const struct signals *signals);

/* The child has stopped. If that was by job control, stop too, so that a shell takes over. */
void signals_stop_with_child(struct signals *signals);

void signal_send(pid_t pid, const struct heard_signal *signal);
/* Does this signal ask a program to end? One that we were started ignoring does not. */
bool signal_means_stop(int signal);
/* Take that signal's default action ourselves, so that our parent sees what the child did. */
void signal_act_by_default(int number);

#endif
