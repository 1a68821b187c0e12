#include "heat/problem.h"

#include <math.h>

double problem_dx(const struct problem *problem, int axis)
{
    return (problem->corner[HIGH][axis] - problem->corner[LOW][axis]) /
           (double)box_length(&problem->domain, axis);
}

static double rate(const struct problem *problem, int axis)
{
    double dx = problem_dx(problem, axis);
    return axis < problem->dim ? problem->diffusivity / (dx * dx) : 0;
}

double problem_stable_dt(const struct problem *problem)
{
    return 0.5 / (rate(problem, 0) + rate(problem, 1) + rate(problem, 2));
}

/* A multiple of 2^-54, so that the weights sum to exactly 1 and no heat is lost to their rounding.
 */
static double weight(const struct problem *problem, int axis)
{
    return ldexp(nearbyint(ldexp(problem->dt * rate(problem, axis), 54)), -54);
}

struct stencil problem_stencil(const struct problem *problem)
{
    struct stencil stencil = {
        .along_row = weight(problem, 0),
        .across_rows = problem->dim == 3 ? weight(problem, 1) : 0,
        .across_planes = weight(problem, problem_outer_axis(problem)),
    };
    stencil.centre = 1 - 2 * (stencil.along_row + stencil.across_rows + stencil.across_planes);
    return stencil;
}
