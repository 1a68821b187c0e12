/* placement.h: a process's place in a job.
 *
 * Launchers' variables are inherited, so a process may hold those of several: mpirun's inside a
 * Slurm step, or a step's inside the job that it submitted. Its ancestors show which launcher is
 * nearest, and only that one is believed. Uses no malloc, since the runtime calls it. */
#ifndef RANKWISE_LAUNCH_PLACEMENT_PLACEMENT_H
#define RANKWISE_LAUNCH_PLACEMENT_PLACEMENT_H

#include <stdbool.h>
#include <stdint.h>

struct placement {
    bool launched;       /* false in a batch script or a shell, which is then rank 0 of 1 */
    int32_t rank, ranks; /* `ranks` is a lower bound if the launcher does not say */
    uint64_t key;        /* the same for all ranks of this launch and no other; 0 if unknown */
    int64_t job;         /* the Slurm job that it is in, or -1 */
    int64_t step;        /* the Slurm step that it is in, as a rank or as a shell; or -1 */
};

struct placement launcher_placement(void);
/* Of another process of this user's. Returns false if it is gone, or may not be read. */
bool launcher_placement_of(int32_t pid, struct placement *placement);

/* run_choose, for a process of PLACEMENT that runs PROGRAM. */
struct run;
int placement_choose_run(const struct placement *placement, const char *program, const char *out,
                         const char *name, struct run *run);

#endif
