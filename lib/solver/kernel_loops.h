/* kernel_loops.h: the loops of every kernel. The file that includes this first defines the type
 * `vector`, the attribute VECTOR_CODE, UNALIGNED, and splat, multiply_add, shift_in_before and
 * shift_in_after. It gets step_block and fill_ghosts.
 *
 * A vector's neighbours along the row are shifted out of it and the vectors beside it, by one cell.
 * With UNALIGNED those ahead are loaded, and those behind are shifted out of two such loads, by two
 * cells. Such a kernel also takes interleaved rows, which need neither. */
#ifndef RANKWISE_SOLVER_KERNEL_LOOPS_H
#define RANKWISE_SOLVER_KERNEL_LOOPS_H

#include "solver/kernel_interleaved.h"

/* Old values that a later segment of a row needs, and that will have been overwritten by then: the
 * one before that segment, and the one past the row's end. */
struct seam {
    double before[KERNEL_PLANES], past[KERNEL_PLANES];
};

/* The vectors around the one that is being updated, in the same row of several planes. */
struct window {
    vector before[KERNEL_PLANES], here[KERNEL_PLANES], after[KERNEL_PLANES];
};

/* The sum of the neighbours along the row, for the vector at CELLS in plane P. */
INLINE_VECTOR_CODE vector pair_along_row(const struct loop *loop, const double *cells,
                                         struct window *window, int p, struct form form, bool last)
{
    vector ahead = UNALIGNED ? load_unaligned(cells + form.way)
                             : shift_in_after(window->here[p], window->after[p]);
    vector kept = UNALIGNED ? ahead : window->here[p];
    vector behind = form.way > 0 ? shift_in_before(window->before[p], kept)
                                 : shift_in_after(kept, window->before[p]);
    window->before[p] = kept;
    return behind + (last ? choose(loop->last_lane, window->after[p], ahead) : ahead);
}

/* Update the vector at CELLS in each of PLANES planes. */
INLINE_VECTOR_CODE void step_vectors(const struct loop *loop, double *cells, struct window *window,
                                     int planes, struct form form, bool last)
{
    vector below = load(cells - loop->plane_stride);
    UNROLLED
    for (int p = 0; UNALIGNED && p < planes; p++) /* which spares registers */
        window->here[p] = load(cells + p * loop->plane_stride);
    UNROLLED
    for (int p = 0; p < planes; p++, cells += loop->plane_stride) {
        vector here = window->here[p];
        vector above = p + 1 < planes ? window->here[p + 1] : load(cells + loop->plane_stride);
        vector pairs[TERMS];
        pairs[ALONG_ROW] = pair_along_row(loop, cells, window, p, form, last);
        pairs[ACROSS_PLANES] = below + above;
        if (!form.flat)
            pairs[ACROSS_ROWS] = load(cells - loop->row_stride) + load(cells + loop->row_stride);
        *(vector *)(cells - loop->row_stride - loop->plane_stride) =
            combine(loop, here, pairs, form);

        below = here;
        window->here[p] = window->after[p];
    }
}

/* Update one row in each of PLANES planes, from the cell that is BEGIN cells into the walk along it
 * to the one that is END cells in. */
INLINE_VECTOR_CODE void step_segment(const struct kernel_rows *rows, struct loop *loop, double *row,
                                     int64_t begin, int64_t end, struct seam *seam, int planes,
                                     struct form form)
{
    bool up = form.way > 0;
    int front = up ? LANES - 1 : 0; /* the lane that the walk meets last */
    ptrdiff_t onward = (ptrdiff_t)form.way * LANES;
    double *cells = row + (up ? begin : loop->last - begin);
    struct window window;
    UNROLLED
    for (int p = 0; p < planes; p++) {
        double *own = row + p * loop->plane_stride;
        if (begin == 0) {
            seam->before[p] = past_end(own, &rows->ends[!up]);
            seam->past[p] = past_end(own, &rows->ends[up]);
            if (!up && rows->width % LANES) /* the walk starts in the padding */
                own[rows->width] = seam->before[p];
        }
        window.before[p] = splat(seam->before[p]);
        window.here[p] = load(cells + p * loop->plane_stride);
        if (UNALIGNED)
            window.before[p][front] = cells[p * loop->plane_stride + LANES - 1 - front];
    }
    for (const double *stop = cells + form.way * (MIN(end, loop->last) - begin); cells != stop;
         cells += onward) {
        fetch_upcoming(loop);
        UNROLLED
        for (int p = 0; p < planes; p++)
            window.after[p] = load(cells + p * loop->plane_stride + onward);
        step_vectors(loop, cells, &window, planes, form, false);
    }
    if (end <= loop->last) {
        UNROLLED
        for (int p = 0; p < planes; p++)
            seam->before[p] = window.before[p][front - UNALIGNED * form.way];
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
    if (form.interleaved) {
        for (int64_t j = 0; j < count; j++)
            step_interleaved(rows, loop, first + j * loop->row_stride, planes, form);
        return;
    }
    struct seam seams[KERNEL_MOST_ROWS];
    for (int64_t begin = 0; begin < rows->width; begin += rows->segment)
        for (int64_t j = 0; j < count; j++)
            step_segment(rows, loop, first + j * loop->row_stride, begin, begin + rows->segment,
                         &seams[j], planes, form);
}

INLINE_VECTOR_CODE void step_planes(const struct kernel_rows *rows,
                                    const struct kernel_block *block, struct form form)
{
    int64_t rounds = (block->planes + KERNEL_PLANES - 1) / KERNEL_PLANES * block->rows;
    const double *weights = rows->stencil.weights;
    struct loop loop = {
        .centre = splat(rows->stencil.centre),
        .weights = {splat(weights[0]), splat(weights[1]), splat(weights[2])},
        .last = (rows->width - 1) / LANES * LANES,
        .row_stride = form.flat ? 0 : rows->row_stride,
        .plane_stride = rows->plane_stride,
        .upcoming = (const char *)block->upcoming,
    };
    loop.last_lane[form.way > 0 ? (rows->width - 1) % LANES : 0] = -1;
    if (block->upcoming_cells)
        loop.upcoming_step = MIN(CACHE_LINE, 1 + block->upcoming_cells * (int64_t)sizeof(vector) /
                                                     (rounds * MAX(loop.last, LANES)));

    double *first = block->first;
    int64_t left = block->planes;
    for (; left >= KERNEL_PLANES; left -= KERNEL_PLANES, first += KERNEL_PLANES * loop.plane_stride)
        step_rows(rows, &loop, first, block->rows, KERNEL_PLANES, form);
    for (; left > 0; left--, first += loop.plane_stride)
        step_rows(rows, &loop, first, block->rows, 1, form);
}

/* Processors fetch ahead best where rows and their cells go the same way: 17% on Zen 3. */
INLINE_VECTOR_CODE void step_with_the_pass(const struct kernel_rows *rows,
                                           const struct kernel_block *block, bool flat,
                                           enum term first, enum term last)
{
    bool down = UNALIGNED && !flat && rows->row_stride < 0;
    bool interleaved = UNALIGNED && !flat && rows->interleaved;
    if (down && interleaved)
        step_planes(rows, block, (struct form){flat, first, last, -1, true});
    else if (down)
        step_planes(rows, block, (struct form){flat, first, last, -1, false});
    else if (interleaved)
        step_planes(rows, block, (struct form){flat, first, last, 1, true});
    else
        step_planes(rows, block, (struct form){flat, first, last, 1, false});
}

/* For the orders that have A at one end and B at the other. */
INLINE_VECTOR_CODE void step_in_either_order(const struct kernel_rows *rows,
                                             const struct kernel_block *block, bool flat,
                                             enum term a, enum term b)
{
    if (rows->stencil.first == a)
        step_with_the_pass(rows, block, flat, a, b);
    else
        step_with_the_pass(rows, block, flat, b, a);
}

VECTOR_CODE static void step_block(const struct kernel_rows *rows, const struct kernel_block *block)
{
    enum term first = rows->stencil.first, last = rows->stencil.last;
    if (rows->row_stride == 0)
        step_in_either_order(rows, block, true, ALONG_ROW, ACROSS_PLANES);
    else if (first != ACROSS_ROWS && last != ACROSS_ROWS)
        step_in_either_order(rows, block, false, ALONG_ROW, ACROSS_PLANES);
    else if (first != ACROSS_PLANES && last != ACROSS_PLANES)
        step_in_either_order(rows, block, false, ALONG_ROW, ACROSS_ROWS);
    else
        step_in_either_order(rows, block, false, ACROSS_ROWS, ACROSS_PLANES);
}

VECTOR_CODE static void fill_ghosts(double *row, int64_t width, ptrdiff_t inward, double scale,
                                    double offset)
{
    for (int64_t i = 0; i < width; i += LANES)
        *(vector *)(row + i) = splat(scale) * load(row + i + inward) + splat(offset);
}

#endif
