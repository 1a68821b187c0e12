/* pass.h: a pass takes one patch through several time steps, and reads its memory once. */
#ifndef RANKWISE_SOLVER_PASS_H
#define RANKWISE_SOLVER_PASS_H

#include "solver/patch.h"

/* A front moves along the outer axis, and each step follows one plane behind the one before it.
 * Planes are counted from the owned one at which the pass begins. With the front at F, step S has
 * been done for the planes below F - S, and no plane from F on has been read. */
struct pass {
    const struct kernel *kernel;
    struct stencil stencil;
    int steps;        /* at most the depth of the halos */
    int direction;    /* 1 or -1 */
    bool interleaved; /* the patch's rows are, as the kernel asks */
};

/* Where the front starts and ends. */
int64_t pass_start(const struct pass *pass);
int64_t pass_end(const struct pass *pass, const struct patch *patch);

/* Move the front on from FROM, at most to TO, and return where it is. */
int64_t pass_advance(const struct pass *pass, const struct patch *patch, int64_t from, int64_t to);

#endif
