/* sweep.h: several time steps of one patch in one pass over its memory. */
#ifndef RANKWISE_SOLVER_SWEEP_H
#define RANKWISE_SOLVER_SWEEP_H

#include "solver/patch.h"

/* A front moves along the outer axis, and each step follows one plane behind the one before it.
 * Planes are counted from the owned one at which the sweep begins. With the front at F, step S has
 * been done for the planes below F - S, and no plane from F on has been read. */
struct sweep {
    const struct kernel *kernel;
    struct stencil stencil;
    int steps;     /* at most the depth of the halos */
    int direction; /* 1 or -1 */
};

/* Where the front starts and ends. */
int64_t sweep_start(const struct sweep *sweep);
int64_t sweep_end(const struct sweep *sweep, const struct patch *patch);

/* Move the front on from FROM, at most to TO, and return where it is. */
int64_t sweep_on(const struct sweep *sweep, const struct patch *patch, int64_t from, int64_t to);

#endif
