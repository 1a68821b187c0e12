/* array.h: a view of values over a box of cells. */
#ifndef RANKWISE_SOLVER_ARRAY_H
#define RANKWISE_SOLVER_ARRAY_H

#include "plotfile/io/box.h"

struct array {
    struct plotfile_box box;
    double *values;      /* of the box's low corner */
    ptrdiff_t stride[3]; /* the first is 1, unless the view is turned */
};

/* End the program, printing CELL and the array's box, unless CELL is inside. */
void array_check(const struct array *array, const int32_t cell[3]);

static inline double *array_at(const struct array *array, const int32_t cell[3])
{
#ifdef HEAT_BOUND_CHECK
    array_check(array, cell);
#endif
    const int32_t *lo = array->box.lo;
    return array->values + (cell[0] - lo[0]) * array->stride[0] +
           (cell[1] - lo[1]) * array->stride[1] + (cell[2] - lo[2]) * array->stride[2];
}

/* The address of REGION's low corner, for a loop that stays within REGION. */
static inline double *array_region(const struct array *array, const struct plotfile_box *region)
{
#ifdef HEAT_BOUND_CHECK
    array_check(array, region->hi);
#endif
    return array_at(array, region->lo);
}

/* BOX with no padding. */
struct array array_dense(const struct plotfile_box *box, double *values);

void array_copy(const struct array *to, const struct array *from,
                const struct plotfile_box *region);

#endif
