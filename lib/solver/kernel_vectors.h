/* kernel_vectors.h: what a kernel's loops share. kernel_loops.h says what must be defined first. */
#ifndef RANKWISE_SOLVER_KERNEL_VECTORS_H
#define RANKWISE_SOLVER_KERNEL_VECTORS_H

#include "solver/kernel.h"

#include <string.h>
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
    int way; /* 1 to walk along a row from its first cell, -1 from its last */
    bool interleaved;
};

INLINE_VECTOR_CODE vector load(const double *cells)
{
    return *(const vector *)cells;
}

INLINE_VECTOR_CODE vector load_unaligned(const double *cells)
{
    vector loaded;
    memcpy(&loaded, cells, sizeof loaded);
    return loaded;
}

INLINE_VECTOR_CODE double past_end(const double *row, const struct row_end *end)
{
    return end->scale * row[end->cell] + end->offset;
}

INLINE_VECTOR_CODE vector choose(lane_mask mask, vector chosen, vector other)
{
    return (vector)((mask & (lane_mask)chosen) | (~mask & (lane_mask)other));
}

/* The new values of HERE, from the sum of both neighbours along each axis. */
INLINE_VECTOR_CODE vector combine(const struct loop *loop, vector here, const vector pairs[TERMS],
                                  struct form form)
{
    int second = ALONG_ROW + ACROSS_ROWS + ACROSS_PLANES - form.first - form.last;
    vector sum = multiply_add(pairs[form.first], loop->weights[form.first], here * loop->centre);
    if (!form.flat)
        sum = multiply_add(pairs[second], loop->weights[second], sum);
    return multiply_add(pairs[form.last], loop->weights[form.last], sum);
}

INLINE_VECTOR_CODE void fetch_upcoming(struct loop *loop)
{
    __builtin_prefetch(loop->upcoming, 0, 2);
    loop->upcoming += loop->upcoming_step;
}

#endif
