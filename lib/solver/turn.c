#include "solver/turn.h"

#include "common/memory.h"

#include <sys/param.h>

/* The first two are those of a 2D problem. */
static const struct turn turns[] = {{{0, 1, 2}}, {{1, 0, 2}}, {{0, 2, 1}},
                                    {{1, 2, 0}}, {{2, 0, 1}}, {{2, 1, 0}}};

/* The ends of an axis cost as much as this many more cells along it. */
enum { ROW_END_CELLS = 8, HALO_CELLS = 16 };

/* Files have rows along x, so they are slower to write from other rows. */
static const double transposing_cost = 1.15;

static double cost_of(struct turn turn, const struct problem *problem)
{
    struct plotfile_box box = turn_box(turn, &problem->domain);
    double cost = (double)(roundup(box_length(&box, 0), ROW_ALIGNMENT) + ROW_END_CELLS);
    for (int axis = 1; axis < problem->dim; axis++) {
        int64_t length = box_length(&box, axis);
        bool in_one_tile = axis < problem_outer_axis(problem) && length <= KERNEL_MOST_ROWS;
        cost *= (double)(length + (in_one_tile ? 1 : HALO_CELLS));
    }
    return turn.to[0] == 0 ? cost : cost * transposing_cost;
}

struct turn turn_choose(const struct problem *problem)
{
    size_t count = problem->dim == 3 ? COUNT_OF(turns) : (size_t)problem->dim, best = 0;
    for (size_t i = 1; i < count; i++)
        if (cost_of(turns[i], problem) < cost_of(turns[best], problem))
            best = i;
    return turns[best];
}

struct turn turn_back(struct turn turn)
{
    struct turn back = {0};
    for (int axis = 0; axis < 3; axis++)
        back.to[turn.to[axis]] = axis;
    return back;
}

struct plotfile_box turn_box(struct turn turn, const struct plotfile_box *box)
{
    struct plotfile_box turned = *box;
    for (int axis = 0; axis < 3; axis++) {
        turned.lo[turn.to[axis]] = box->lo[axis];
        turned.hi[turn.to[axis]] = box->hi[axis];
    }
    return turned;
}

struct array turn_array(struct turn turn, const struct array *array)
{
    struct array turned = {.box = turn_box(turn, &array->box), .values = array->values};
    for (int axis = 0; axis < 3; axis++)
        turned.stride[turn.to[axis]] = array->stride[axis];
    return turned;
}

struct problem turn_problem(struct turn turn, const struct problem *problem)
{
    struct problem turned = *problem;
    turned.domain = turn_box(turn, &problem->domain);
    for (int side = LOW; side <= HIGH; side++)
        for (int axis = 0; axis < 3; axis++) {
            turned.corner[side][turn.to[axis]] = problem->corner[side][axis];
            turned.face[side][turn.to[axis]] = problem->face[side][axis];
            turned.face_value[side][turn.to[axis]] = problem->face_value[side][axis];
        }
    return turned;
}

struct stencil turn_stencil(struct turn turn, const struct problem *problem)
{
    struct stencil stencil = {0};
    double sum = 0;
    int outer = problem_outer_axis(problem);
    for (int axis = 0; axis <= outer; axis++) {
        enum term term = turn.to[axis] == outer ? ACROSS_PLANES : (enum term)turn.to[axis];
        sum += stencil.weights[term] = problem_weight(problem, axis);
        stencil.first = axis == 0 ? term : stencil.first;
        stencil.last = term;
    }
    stencil.centre = 1 - 2 * sum;
    return stencil;
}
