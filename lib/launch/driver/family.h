/* family.h: which MPI a program uses. Open MPI's and MPICH's binary interfaces differ, and so do
 * their launchers. */
#ifndef RANKWISE_LAUNCH_DRIVER_FAMILY_H
#define RANKWISE_LAUNCH_DRIVER_FAMILY_H

#include "launch/driver/launch.h"

const char *family_name(enum mpi_family family);

/* From the libraries that COMMAND's program names. Failing that, from any program among its
 * arguments, as in `numactl -l ./app` or `wrapper.sh ./app`. */
enum mpi_family family_of_command(char *const *command);
/* The same through all their libraries, which takes the loader some milliseconds. */
enum mpi_family family_of_command_in_depth(char *const *command);

/* That of the mpirun or mpiexec called NAME. */
enum mpi_family family_of_launcher(const char *name);
/* That of the mpirun or mpiexec that started this process. */
enum mpi_family family_of_this_launch(void);

/* The runtime to preload, for the caller to free. If it was not built for FAMILY, this is the one
 * without MPI and *WRAPS_MPI is false. NULL if that is missing too. */
char *family_runtime(enum mpi_family family, bool *wraps_mpi, struct error *err);

#endif
