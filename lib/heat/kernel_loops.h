/* kernel_loops.h: the loops of every kernel. The file that includes this first defines the type
 * `vector`, the attribute VECTOR_CODE, how many PLANES fit its registers, and splat, multiply_add,
 * shift_in_before and shift_in_after. It gets step_block. */
#ifndef RANKWISE_HEAT_KERNEL_LOOPS_H
#define RANKWISE_HEAT_KERNEL_LOOPS_H

#include "heat/kernel.h"

#define INLINE_VECTOR_CODE VECTOR_CODE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

enum { LANES = sizeof(vector) / sizeof(double) };
typedef int64_t lane_mask __attribute__((vector_size(sizeof(vector))));

/* A kernel_rows, as it is kept in registers. */
struct loop {
    vector centre, along_row, across_rows, across_planes;
    lane_mask last_lane;
    ptrdiff_t row_stride, plane_stride;
};

/* The vectors around the one that is being updated, in the same row of several planes. */
struct window {
    vector before[PLANES], here[PLANES], after[PLANES];
};

INLINE_VECTOR_CODE vector load(const double *cells)
{
    return *(const vector *)cells;
}

INLINE_VECTOR_CODE vector past_end(const double *row, const struct row_end *end)
{
    return multiply_add(splat(row[end->cell]), splat(end->scale), splat(end->offset));
}

INLINE_VECTOR_CODE vector choose(lane_mask mask, vector chosen, vector other)
{
    return (vector)((mask & (lane_mask)chosen) | (~mask & (lane_mask)other));
}

/* Update the vector at CELLS in each of PLANES planes. */
INLINE_VECTOR_CODE void step_vectors(const struct loop *loop, double *cells, struct window *window,
                                     int planes, bool flat, bool last)
{
    vector below = load(cells - loop->plane_stride);
    UNROLLED
    for (int p = 0; p < planes; p++, cells += loop->plane_stride) {
        vector here = window->here[p], after = window->after[p];
        vector above = p + 1 < planes ? window->here[p + 1] : load(cells + loop->plane_stride);
        vector left = shift_in_before(window->before[p], here);
        vector right = shift_in_after(here, after);
        if (last)
            right = choose(loop->last_lane, after, right);

        vector sum = multiply_add(left + right, loop->along_row, here * loop->centre);
        if (!flat)
            sum = multiply_add(load(cells - loop->row_stride) + load(cells + loop->row_stride),
                               loop->across_rows, sum);
        sum = multiply_add(below + above, loop->across_planes, sum);
        *(vector *)(cells - loop->row_stride - loop->plane_stride) = sum;

        window->before[p] = below = here;
        window->here[p] = after;
    }
}

INLINE_VECTOR_CODE void step_rows(const struct kernel_rows *rows, const struct loop *loop,
                                  double *row, int64_t count, int planes, bool flat)
{
    int64_t last = (rows->width - 1) / LANES * LANES;
    for (; count > 0; count--, row += loop->row_stride) {
        struct window window;
        vector past[PLANES];
        UNROLLED
        for (int p = 0; p < planes; p++) {
            const double *cells = row + p * loop->plane_stride;
            window.before[p] = past_end(cells, &rows->ends[0]);
            window.here[p] = load(cells);
            past[p] = past_end(cells, &rows->ends[1]);
        }
        for (int64_t i = 0; i < last; i += LANES) {
            UNROLLED
            for (int p = 0; p < planes; p++)
                window.after[p] = load(row + p * loop->plane_stride + i + LANES);
            step_vectors(loop, row + i, &window, planes, flat, false);
        }
        UNROLLED
        for (int p = 0; p < planes; p++)
            window.after[p] = past[p];
        step_vectors(loop, row + last, &window, planes, flat, true);
    }
}

INLINE_VECTOR_CODE void step_planes(const struct kernel_rows *rows,
                                    const struct kernel_block *block, bool flat)
{
    struct loop loop = {
        .centre = splat(rows->stencil.centre),
        .along_row = splat(rows->stencil.along_row),
        .across_rows = splat(rows->stencil.across_rows),
        .across_planes = splat(rows->stencil.across_planes),
        .row_stride = flat ? 0 : rows->row_stride,
        .plane_stride = rows->plane_stride,
    };
    loop.last_lane[(rows->width - 1) % LANES] = -1;

    double *first = block->first;
    int64_t left = block->planes;
    for (; left >= PLANES; left -= PLANES, first += PLANES * loop.plane_stride)
        step_rows(rows, &loop, first, block->rows, PLANES, flat);
    for (; left > 0; left--, first += loop.plane_stride)
        step_rows(rows, &loop, first, block->rows, 1, flat);
}

VECTOR_CODE static void step_block(const struct kernel_rows *rows, const struct kernel_block *block)
{
    if (rows->row_stride == 0)
        step_planes(rows, block, true);
    else
        step_planes(rows, block, false);
}

#endif
