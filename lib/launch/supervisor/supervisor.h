/* supervisor.h: the process that stands in a rank's place. It starts the program with the runtime
 * in it, passes signals on, sees however it ends, and tells the node's agent. */
#ifndef RANKWISE_LAUNCH_SUPERVISOR_SUPERVISOR_H
#define RANKWISE_LAUNCH_SUPERVISOR_SUPERVISOR_H

#include "launch/agent/agent.h"

struct debugger_plan;

struct supervision {
    struct agent_settings agent;
    char **program;
    const char *preload;                  /* the runtime, or NULL */
    const struct debugger_plan *debugger; /* NULL for a rank that runs freely */
    bool attended;                        /* a person is at some rank's debugger */

    bool core_files, split_output;
    bool name_may_be_taken; /* the user chose the run's name, and nobody has looked yet */
    enum {
        END_FOR_MPI_RANKS, /* the job ends when a rank that has started MPI fails */
        END_FOR_ANY_RANK,  /* also one that fails sooner, since the others will wait for it */
        END_NEVER,
    } ending;
};

/* Run the program, and end as it did. */
_Noreturn void supervise(const struct supervision *how);

#endif
