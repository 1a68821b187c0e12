/* launch.h: what profile-ranks and debug-ranks share: their options, and starting the ranks. */
#ifndef RANKWISE_LAUNCH_DRIVER_LAUNCH_H
#define RANKWISE_LAUNCH_DRIVER_LAUNCH_H

#include "common/process.h"
#include "common/rankset.h"
#include "common/words.h"

#include <argp.h>
#include <stdbool.h>
#include <stdint.h>

struct debugger_plan;
struct error;

enum mpi_family { MPI_UNKNOWN, MPI_OPENMPI, MPI_MPICH };

struct launch {
    int32_t ranks; /* 0 if not given */
    const char *out, *run;
    const char *launcher;
    struct words launcher_arguments;
    enum mpi_family family;
    double hang_timeout_s, stall_note_s;
    bool no_profile, no_collect, split_output, core_files, keep_going, check;
    struct words settings; /* RANKWISE_NAME=VALUE, for the runtime */
    bool uses_mpi;         /* by its libraries, as the command that started this rank saw */
    uint64_t key;          /* of the launch, if our own command started this rank */

    struct words options; /* as typed, to be given to each rank */
    char **program;
    struct debugger_plan *debugger; /* NULL for profile-ranks */
};

/* The shared options, and PROGRAM [ARG]... A command gives this as a child of its own parser, with
 * a zeroed struct launch as the input, and parses with ARGP_IN_ORDER. */
extern const struct argp launch_argp;

/* After a launcher, supervise this one rank. Otherwise create the run, start the ranks and collect.
 * Returns the exit status, having printed any error. */
int launch_main(struct launch *launch);

/* Join the terminals or gdbservers of the run that PLAN names, until they or the person are done.
 */
int launch_connect(const struct debugger_plan *plan, struct error *err);

/* Those of CHOSEN that a job of COUNT ranks has. The caller clears it. */
struct rankset launch_ranks_below(const struct rankset *chosen, int32_t count);

#endif
