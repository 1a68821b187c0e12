/* launcher.h: the command line of srun or mpirun, and the Slurm job that they run in. */
#ifndef RANKWISE_LAUNCH_DRIVER_LAUNCHER_H
#define RANKWISE_LAUNCH_DRIVER_LAUNCHER_H

#include "launch/driver/launch.h"

/* Add the launcher and its options to COMMAND, for RANKS ranks; 0 means the allocation's tasks. */
int launcher_command(struct command *command, const struct launch *launch, int32_t ranks,
                     struct error *err);

/* Which of pmix and pmi2 srun offers; "" if the site has a default. The answer stays in the
 * environment, so that the launches below this process need not ask Slurm again. */
const char *launcher_learn_srun_mpi(void);

/* True if NAME is that of srun, mpirun or their like, such as mpirun.mpich. */
bool launcher_is_named(const char *name);

/* The tasks of the Slurm allocation that this is in: 0 if it does not say, -1 outside one. */
int32_t launcher_allocated_tasks(void);

/* Slurm says that a job was cancelled only in the batch script's log. If that is our stdout or
 * stderr, and says so, add the line to LOG, where the verdict will look. */
void launcher_copy_cancel_notice(int log);

#endif
