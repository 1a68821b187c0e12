#include "solver/problem.h"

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

double problem_weight(const struct problem *problem, int axis)
{
    return ldexp(nearbyint(ldexp(problem->dt * rate(problem, axis), 54)), -54);
}
