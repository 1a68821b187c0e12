/* growth.h: telling a leak from start-up, from a cache that levels off, and from scratch space. */
#ifndef RANKWISE_COMMON_GROWTH_H
#define RANKWISE_COMMON_GROWTH_H

#include <stddef.h>

struct growth {
    double rate;  /* from one value to the next; 0 unless they grow steadily to the end */
    size_t first; /* the first value that is above 0 */
};

/* Judge COUNT values that are evenly spaced in time. */
struct growth growth_of(const double *values, size_t count);

#endif
