/* driver.h: running the launcher, from outside the ranks. */
#ifndef RANKWISE_LAUNCH_DRIVER_DRIVER_H
#define RANKWISE_LAUNCH_DRIVER_DRIVER_H

#include <stdbool.h>
#include <sys/types.h>

struct drive {
    char **command; /* starts the ranks */
    const char *folder;
    bool bare;     /* the command is no launcher but one rank's supervisor, and has our streams */
    char **viewer; /* has the terminal while it runs, and the job's output only goes to the log */
    pid_t viewer_pid; /* set if that is still running when the job has ended */
};

/* Returns the job's exit status. */
int driver_run(struct drive *drive);

#endif
