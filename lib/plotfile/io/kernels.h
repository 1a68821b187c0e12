/* kernels.h: the loops that touch every value. Each picks its vector width at run time. */
#ifndef RANKWISE_PLOTFILE_IO_KERNELS_H
#define RANKWISE_PLOTFILE_IO_KERNELS_H

#include "rankwise_plotfile.h"

#include <math.h>

#define EMPTY_RANGE ((struct plotfile_range){.min = INFINITY, .max = -INFINITY})

/* The finite values' range and sum, and how many others there are. */
struct tally {
    struct plotfile_range range;
    double sum;
    int64_t nan_count, inf_count;
};
struct tally kernel_tally(const plotfile_value *values, int64_t count);

/* Of A - B. Equal infinities differ by 0, and so do two NaNs; any other pair that is not finite is
 * a mismatch, and adds nothing to the norms. */
struct gap {
    double max, sum, sum_of_squares;
    double largest; /* the greatest finite |A| */
    int64_t mismatches, shared_nans;
};
struct gap kernel_gap(const plotfile_value *a, const plotfile_value *b, int64_t count);

/* A sum that keeps its rounding errors, so the order in which threads add to it does not show. */
struct total {
    double sum, error;
};

static inline void total_add(struct total *total, double value)
{
    double sum = total->sum + value, part = sum - total->sum;
    total->error += (total->sum - (sum - part)) + (value - part);
    total->sum = sum;
}

static inline void total_merge(struct total *total, struct total other)
{
    total_add(total, other.sum);
    total->error += other.error;
}

static inline double total_value(struct total total)
{
    return isfinite(total.sum) ? total.sum + total.error : total.sum;
}

static inline void range_widen(struct plotfile_range *range, struct plotfile_range other)
{
    range->min = other.min < range->min ? other.min : range->min;
    range->max = other.max > range->max ? other.max : range->max;
}

#endif
