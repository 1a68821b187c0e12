/* kernel_interleaved.h: the loop over a 3D row whose parts are interleaved, one to a lane. A
 * vector's neighbours along the row are then the vectors beside it, so nothing is shifted. */
#ifndef RANKWISE_SOLVER_KERNEL_INTERLEAVED_H
#define RANKWISE_SOLVER_KERNEL_INTERLEAVED_H

#include "solver/kernel_vectors.h"

/* A place in three rows of the plane before the first, and the distances in bytes to later planes.
 * An address is then one of each, scaled by 1, 2 or 4. */
struct cursor {
    char *behind, *here, *ahead;
    ptrdiff_t one_plane, three_planes, five_planes;
};

INLINE_VECTOR_CODE vector *in_plane(const struct cursor *at, char *row, int plane)
{
    return (vector *)(row + (plane == 2   ? at->three_planes
                             : plane == 4 ? at->five_planes
                                          : (plane + 1) * at->one_plane));
}

/* Update one vector in each plane, and move on. PAST is the vectors ahead, at the end of a row. */
INLINE_VECTOR_CODE void step_column(const struct loop *loop, struct cursor *at, vector *before,
                                    const vector *past, int planes, struct form form)
{
    /* Left to itself, GCC keeps an offset for each of 14 rows, and runs out of registers. */
    __asm__ volatile(""
                     : "+r"(at->behind), "+r"(at->here), "+r"(at->ahead), "+r"(at->one_plane),
                       "+r"(at->three_planes), "+r"(at->five_planes));
    vector below = *in_plane(at, at->here, -1), here = *in_plane(at, at->here, 0);
    UNROLLED
    for (int p = 0; p < planes; p++) {
        vector above = *in_plane(at, at->here, p + 1), pairs[TERMS];
        pairs[ALONG_ROW] = before[p] + (past ? past[p] : in_plane(at, at->here, p)[form.way]);
        pairs[ACROSS_ROWS] = *in_plane(at, at->behind, p) + *in_plane(at, at->ahead, p);
        pairs[ACROSS_PLANES] = below + above;
        *in_plane(at, at->behind, p - 1) = combine(loop, here, pairs, form);
        before[p] = below = here;
        here = above;
    }
    ptrdiff_t onward = form.way * (ptrdiff_t)sizeof(vector);
    at->behind += onward;
    at->here += onward;
    at->ahead += onward;
}

/* The vectors past the LOW or high end of a row. What borders one part is the other end of the
 * next, which is a lane away. */
INLINE_VECTOR_CODE void find_past(const struct kernel_rows *rows, const struct loop *loop,
                                  const double *row, bool low, vector *past, int planes)
{
    UNROLLED
    for (int p = 0; p < planes; p++, row += loop->plane_stride) {
        past[p] = load_unaligned(low ? row + loop->last - 1 : row + 1);
        past[p][low ? 0 : LANES - 1] = past_end(row, &rows->ends[!low]);
    }
}

/* Update one row in each of PLANES planes. */
INLINE_VECTOR_CODE void step_interleaved(const struct kernel_rows *rows, struct loop *loop,
                                         double *row, int planes, struct form form)
{
    bool up = form.way > 0;
    double *first = row - loop->plane_stride + (up ? 0 : loop->last);
    ptrdiff_t plane = loop->plane_stride * (ptrdiff_t)sizeof(double);
    struct cursor at = {(char *)(first - loop->row_stride),
                        (char *)first,
                        (char *)(first + loop->row_stride),
                        plane,
                        3 * plane,
                        5 * plane};
    vector before[KERNEL_PLANES], past[KERNEL_PLANES];
    find_past(rows, loop, row, up, before, planes);
#pragma GCC unroll 2
    for (const char *stop = (char *)(first + form.way * loop->last); at.here != stop;) {
        fetch_upcoming(loop);
        step_column(loop, &at, before, NULL, planes, form);
    }
    find_past(rows, loop, row, !up, past, planes);
    step_column(loop, &at, before, past, planes, form);
}

#endif
