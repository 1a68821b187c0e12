/* kernel_loops.h: the loops of every kernel. The file that includes this first defines the type
 * `vector`, the attribute VECTOR_CODE, how many PLANES fit its registers, and splat, multiply_add,
 * shift_in_before and shift_in_after. It gets step_block and fill_ghosts. */
#ifndef RANKWISE_HEAT_KERNEL_LOOPS_H
#define RANKWISE_HEAT_KERNEL_LOOPS_H

#include "heat/kernel.h"

#include <sys/param.h>

#define INLINE_VECTOR_CODE VECTOR_CODE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")

enum { LANES = sizeof(vector) / sizeof(double), CACHE_LINE = 64 };
typedef int64_t lane_mask __attribute__((vector_size(sizeof(vector))));

/* A kernel_rows, as it is kept in registers. */
struct loop {
    vector centre, weights[TERMS];
    lane_mask last_lane;
    int64_t last; /* where a row's last vector begins */
    ptrdiff_t row_stride, plane_stride;
    const char *upcoming;
    ptrdiff_t upcoming_step;
};

/* What the loops are compiled for, each time as constants. */
struct form {
    bool flat; /* 2D */
    enum term first, last;
};

/* Old values that a later segment of a row needs, and that will have been overwritten by then: the
 * one before that segment, and the one past the row's end. */
struct seam {
    double before[PLANES], past[PLANES];
};

/* The vectors around the one that is being updated, in the same row of several planes. */
struct window {
    vector before[PLANES], here[PLANES], after[PLANES];
};

INLINE_VECTOR_CODE vector load(const double *cells)
{
    return *(const vector *)cells;
}

INLINE_VECTOR_CODE double past_end(const double *row, const struct row_end *end)
{
    return end->scale * row[end->cell] + end->offset;
}

INLINE_VECTOR_CODE vector choose(lane_mask mask, vector chosen, vector other)
{
    return (vector)((mask & (lane_mask)chosen) | (~mask & (lane_mask)other));
}

/* Update the vector at CELLS in each of PLANES planes. */
INLINE_VECTOR_CODE void step_vectors(const struct loop *loop, double *cells, struct window *window,
                                     int planes, struct form form, bool last)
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

        vector pairs[TERMS];
        pairs[ALONG_ROW] = left + right;
        pairs[ACROSS_PLANES] = below + above;
        if (!form.flat)
            pairs[ACROSS_ROWS] = load(cells - loop->row_stride) + load(cells + loop->row_stride);
        int second = ALONG_ROW + ACROSS_ROWS + ACROSS_PLANES - form.first - form.last;
        vector sum =
            multiply_add(pairs[form.first], loop->weights[form.first], here * loop->centre);
        if (!form.flat)
            sum = multiply_add(pairs[second], loop->weights[second], sum);
        sum = multiply_add(pairs[form.last], loop->weights[form.last], sum);
        *(vector *)(cells - loop->row_stride - loop->plane_stride) = sum;

        window->before[p] = below = here;
        window->here[p] = after;
    }
}

/* Update the cells from BEGIN to END of one row in each of PLANES planes. */
INLINE_VECTOR_CODE void step_segment(const struct kernel_rows *rows, struct loop *loop, double *row,
                                     int64_t begin, int64_t end, struct seam *seam, int planes,
                                     struct form form)
{
    struct window window;
    UNROLLED
    for (int p = 0; p < planes; p++) {
        const double *cells = row + p * loop->plane_stride;
        if (begin == 0) {
            seam->before[p] = past_end(cells, &rows->ends[0]);
            seam->past[p] = past_end(cells, &rows->ends[1]);
        }
        window.before[p] = splat(seam->before[p]);
        window.here[p] = load(cells + begin);
    }
    double *cells = row + begin;
    for (const double *stop = row + MIN(end, loop->last); cells < stop; cells += LANES) {
        __builtin_prefetch(loop->upcoming, 0, 2);
        loop->upcoming += loop->upcoming_step;
        UNROLLED
        for (int p = 0; p < planes; p++)
            window.after[p] = load(cells + p * loop->plane_stride + LANES);
        step_vectors(loop, cells, &window, planes, form, false);
    }
    if (end <= loop->last) {
        UNROLLED
        for (int p = 0; p < planes; p++)
            seam->before[p] = window.before[p][LANES - 1];
        return;
    }
    UNROLLED
    for (int p = 0; p < planes; p++)
        window.after[p] = splat(seam->past[p]);
    step_vectors(loop, cells, &window, planes, form, true);
}

/* A row is read three times, and stays in the first-level cache meanwhile only if it is short. So
 * long rows are done a segment at a time. */
INLINE_VECTOR_CODE void step_rows(const struct kernel_rows *rows, struct loop *loop, double *first,
                                  int64_t count, int planes, struct form form)
{
    struct seam seams[KERNEL_MOST_ROWS];
    for (int64_t begin = 0; begin < rows->width; begin += rows->segment)
        for (int64_t j = 0; j < count; j++)
            step_segment(rows, loop, first + j * loop->row_stride, begin, begin + rows->segment,
                         &seams[j], planes, form);
}

INLINE_VECTOR_CODE void step_planes(const struct kernel_rows *rows,
                                    const struct kernel_block *block, struct form form)
{
    int64_t rounds = (block->planes + PLANES - 1) / PLANES * block->rows;
    const double *weights = rows->stencil.weights;
    struct loop loop = {
        .centre = splat(rows->stencil.centre),
        .weights = {splat(weights[0]), splat(weights[1]), splat(weights[2])},
        .last = (rows->width - 1) / LANES * LANES,
        .row_stride = form.flat ? 0 : rows->row_stride,
        .plane_stride = rows->plane_stride,
        .upcoming = (const char *)block->upcoming,
    };
    loop.last_lane[(rows->width - 1) % LANES] = -1;
    if (block->upcoming_cells)
        loop.upcoming_step = MIN(CACHE_LINE, 1 + block->upcoming_cells * (int64_t)sizeof(vector) /
                                                     (rounds * MAX(loop.last, LANES)));

    double *first = block->first;
    int64_t left = block->planes;
    for (; left >= PLANES; left -= PLANES, first += PLANES * loop.plane_stride)
        step_rows(rows, &loop, first, block->rows, PLANES, form);
    for (; left > 0; left--, first += loop.plane_stride)
        step_rows(rows, &loop, first, block->rows, 1, form);
}

/* For the orders that have A at one end and B at the other. */
INLINE_VECTOR_CODE void step_either_way(const struct kernel_rows *rows,
                                        const struct kernel_block *block, bool flat, enum term a,
                                        enum term b)
{
    if (rows->stencil.first == a)
        step_planes(rows, block, (struct form){flat, a, b});
    else
        step_planes(rows, block, (struct form){flat, b, a});
}

VECTOR_CODE static void step_block(const struct kernel_rows *rows, const struct kernel_block *block)
{
    enum term first = rows->stencil.first, last = rows->stencil.last;
    if (rows->row_stride == 0)
        step_either_way(rows, block, true, ALONG_ROW, ACROSS_PLANES);
    else if (first != ACROSS_ROWS && last != ACROSS_ROWS)
        step_either_way(rows, block, false, ALONG_ROW, ACROSS_PLANES);
    else if (first != ACROSS_PLANES && last != ACROSS_PLANES)
        step_either_way(rows, block, false, ALONG_ROW, ACROSS_ROWS);
    else
        step_either_way(rows, block, false, ACROSS_ROWS, ACROSS_PLANES);
}

VECTOR_CODE static void fill_ghosts(double *row, int64_t width, ptrdiff_t inward, double scale,
                                    double offset)
{
    for (int64_t i = 0; i < width; i += LANES)
        *(vector *)(row + i) = splat(scale) * load(row + i + inward) + splat(offset);
}

#endif
