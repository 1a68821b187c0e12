/* problem.h: the equation, its grid and its faces. */
#ifndef RANKWISE_SOLVER_PROBLEM_H
#define RANKWISE_SOLVER_PROBLEM_H

#include "plotfile/io/box.h"
#include "solver/kernel.h"

#define MOST_CELLS 1e15

enum side { LOW, HIGH };

/* Checkpoints store these numbers. */
enum face_kind { FACE_PERIODIC, FACE_FIXED, FACE_INSULATED, FACE_KINDS };

/* An axis past DIM has one cell and insulated faces. */
struct problem {
    int dim;
    struct plotfile_box domain;
    double corner[2][3]; /* [side][axis], as are the next two */
    int face[2][3];      /* each an enum face_kind */
    double face_value[2][3];
    double diffusivity, dt;
};

/* How far a run has come. */
struct moment {
    int64_t step;
    double time;
};

/* The axis that is slowest in memory. A 1D problem is kept as one row of a 2D one. */
static inline int problem_outer_axis(const struct problem *problem)
{
    return problem->dim == 3 ? 2 : 1;
}

double problem_dx(const struct problem *problem, int axis);
/* The largest dt at which no mode grows. */
double problem_stable_dt(const struct problem *problem);
/* What each neighbour along AXIS gives a cell in one step. It is a multiple of 2^-54, so that all
 * weights sum to exactly 1 and no heat is lost to their rounding. */
double problem_weight(const struct problem *problem, int axis);

#endif
