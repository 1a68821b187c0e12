/* driver.h: running the launcher, from outside the ranks. */
#ifndef RANKWISE_LAUNCH_DRIVER_DRIVER_H
#define RANKWISE_LAUNCH_DRIVER_DRIVER_H

#include "launch/driver/writer.h"
#include "launch/placement/launchers.h"
#include "launch/signals/signals.h"

struct drive {
    char **command;
    const struct launcher_habits *launcher; /* NULL if COMMAND is the one rank itself */
    struct signals *signals;
    struct writer *writer;
    char **viewer;    /* a command that takes over the terminal, or NULL */
    pid_t viewer_pid; /* on return, if it is still running */
    int fatal_signal; /* on return: the one that ended the launcher or stopped the job, or 0 */
};

/* Run the launcher to its end, and return its status. */
int driver_run(struct drive *drive);

#endif
