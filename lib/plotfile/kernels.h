/* kernels.h: the loops that touch every value. Each picks its vector width at run time. */
#ifndef RANKWISE_PLOTFILE_KERNELS_H
#define RANKWISE_PLOTFILE_KERNELS_H

#include "rankwise_plotfile.h"

#include <math.h>

/* Values follow a line of text on disk, so they are aligned to nothing. */
typedef double loose_double __attribute__((aligned(1), may_alias));

#define EMPTY_RANGE ((struct plotfile_range){INFINITY, -INFINITY})

/* The finite values' range and sum, and how many others there are. */
struct tally {
    struct plotfile_range range;
    double sum;
    int64_t nan_count, inf_count;
};
struct tally kernel_tally(const loose_double *values, int64_t count);

/* Of A - B. Equal infinities differ by 0, and so do two NaNs; any other pair that is not finite is
 * a mismatch, and adds nothing to the norms. */
struct gap {
    double max, sum, sum_of_squares;
    double largest; /* the greatest finite |A| */
    int64_t mismatches, shared_nans;
};
struct gap kernel_gap(const loose_double *a, const loose_double *b, int64_t count);

static inline void range_widen(struct plotfile_range *range, struct plotfile_range other)
{
    range->min = other.min < range->min ? other.min : range->min;
    range->max = other.max > range->max ? other.max : range->max;
}

#endif
