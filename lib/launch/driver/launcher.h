/* launcher.h: the command line of srun or mpirun. */
#ifndef RANKWISE_LAUNCH_DRIVER_LAUNCHER_H
#define RANKWISE_LAUNCH_DRIVER_LAUNCHER_H

#include "launch/driver/launch.h"
#include "launch/placement/launchers.h"

struct placement;

/* Add the launcher and its options to COMMAND, for RANKS ranks; 0 means the allocation's tasks.
 * HERE is our own place. Returns the launcher's habits, or NULL. */
const struct launcher_habits *launcher_command(struct words *command, const struct launch *launch,
                                               int32_t ranks, const struct placement *here,
                                               struct error *err);

/* Launchers take a `:` among the program's arguments for the start of another program, and Open
 * MPI's takes some options for its own. Such words cross the launcher with a mark in front. */
void launcher_add_marked(struct words *command, char *const *words);
void launcher_remove_marks(char **words);

/* True if NAME is that of srun, mpirun or their like, such as mpirun.mpich. */
bool launcher_is_named(const char *name);

#endif
