/* placement.h: what srun, mpirun or mpiexec told this process about its place in the job. */
#ifndef RANKWISE_LAUNCH_PLACEMENT_PLACEMENT_H
#define RANKWISE_LAUNCH_PLACEMENT_PLACEMENT_H

#include <stdbool.h>
#include <stdint.h>

struct placement {
    bool launched;       /* false in a batch script or a shell, which is then rank 0 of 1 */
    int32_t rank, ranks; /* `ranks` is a lower bound if the launcher does not say */
    uint64_t key;        /* the same for all ranks of this launch and no other; 0 if unknown */
};

struct placement launcher_placement(void);

#endif
