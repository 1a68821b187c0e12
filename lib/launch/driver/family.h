/* family.h: which MPI a program uses, since that decides which launcher can start it. The runtime
 * needs none of this: it recognises the MPI from inside the process. */
#ifndef RANKWISE_LAUNCH_DRIVER_FAMILY_H
#define RANKWISE_LAUNCH_DRIVER_FAMILY_H

#include "launch/driver/launch.h"

/* From the symbols of COMMAND's program, or of any program among its arguments, as in
 * `numactl -l ./app`; failing that, from those of their libraries. That takes the loader some
 * milliseconds, so ask once for a job and not on each rank. */
enum mpi_family family_of_command(char *const *command);

/* That of the mpirun or mpiexec called NAME. */
enum mpi_family family_of_launcher(const char *name);

#endif
