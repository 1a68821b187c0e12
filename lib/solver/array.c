#include "solver/array.h"

#include <rankwise_debug.h>

void array_check(const struct array *array, const int32_t cell[3])
{
    const struct plotfile_box *box = &array->box;
    for (int axis = 0; axis < 3; axis++)
        if (cell[axis] < box->lo[axis] || cell[axis] > box->hi[axis])
            rankwise_abort("index %s is outside the box (%s %s)", cell_text(cell, 3).text,
                           cell_text(box->lo, 3).text, cell_text(box->hi, 3).text);
}

struct array array_dense(const struct plotfile_box *box, double *values)
{
    int64_t row = box_length(box, 0);
    return (struct array){*box, values, {1, row, row * box_length(box, 1)}};
}

static void copy_run(double *to, ptrdiff_t to_stride, const double *from, ptrdiff_t from_stride,
                     int64_t count)
{
    if (to_stride == 1 && from_stride == 1) {
        memcpy(to, from, count * sizeof *to);
        return;
    }
    for (int64_t i = 0; i < count; i++)
        to[i * to_stride] = from[i * from_stride];
}

void array_copy(const struct array *to, const struct array *from, const struct plotfile_box *region)
{
    double *target = array_region(to, region);
    const double *source = array_region(from, region);
    int64_t run = box_length(region, 0), rows = box_length(region, 1);
    if (to->stride[1] == run * to->stride[0] && from->stride[1] == run * from->stride[0]) {
        run *= rows;
        rows = 1;
    }
    for (int64_t k = 0; k < box_length(region, 2); k++)
        for (int64_t j = 0; j < rows; j++)
            copy_run(target + j * to->stride[1] + k * to->stride[2], to->stride[0],
                     source + j * from->stride[1] + k * from->stride[2], from->stride[0], run);
}
