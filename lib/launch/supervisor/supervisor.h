/* supervisor.h: the process that stands in a rank's place. It starts the program with the runtime
 * in it, passes signals on, sees however it ends, and tells the node's agent. */
#ifndef RANKWISE_LAUNCH_SUPERVISOR_SUPERVISOR_H
#define RANKWISE_LAUNCH_SUPERVISOR_SUPERVISOR_H

#include "launch/agent/agent.h"

#include <signal.h>

struct debugger_plan;

struct supervision {
    struct agent_settings agent;
    char **program;
    const char *preload;                  /* the runtime, or NULL */
    const struct debugger_plan *debugger; /* NULL for a rank that runs freely */
    bool attended;                        /* a person is at some rank's debugger */

    bool core_files, split_output;
    enum {
        END_FOR_MPI_RANKS, /* the job ends when a rank that has started MPI fails */
        END_FOR_ANY_RANK,
        END_NEVER,
    } ending;
};

/* Run the program, and end as it did. */
_Noreturn void supervise(const struct supervision *how);

/* Block every signal but those of job control, keeping the earlier mask in ORIGINAL.
 * Returns a signalfd for them. */
int signals_take_over(sigset_t *original);

/* Does this signal ask a program to end? One that we were started ignoring does not. */
bool signal_means_stop(int signal);

/* Launchers and terminals signal a whole group, so passing their signals on would double them. */
struct signalfd_siginfo;
bool signal_reached_children(const struct signalfd_siginfo *signal);

#endif
