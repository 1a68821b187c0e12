/* turn.h: the order in which the axes lie in memory. Passes need long rows and many planes, so a
 * thin grid is kept turned. Partitions, patches and halos know only the turned problem. */
#ifndef RANKWISE_SOLVER_TURN_H
#define RANKWISE_SOLVER_TURN_H

#include "solver/array.h"
#include "solver/problem.h"

struct turn {
    int to[3]; /* the axis that each becomes */
};

/* The one with which PROBLEM runs fastest. */
struct turn turn_choose(const struct problem *problem);
struct turn turn_back(struct turn turn);

struct plotfile_box turn_box(struct turn turn, const struct plotfile_box *box);
/* A view of the same values. */
struct array turn_array(struct turn turn, const struct array *array);
struct problem turn_problem(struct turn turn, const struct problem *problem);

/* The stencil with which the turned PROBLEM gives the same bits as PROBLEM. */
struct stencil turn_stencil(struct turn turn, const struct problem *problem);

#endif
