/* growth.h: telling a leak from start-up, from a cache that levels off, and from scratch space. */
#ifndef RANKWISE_COMMON_GROWTH_H
#define RANKWISE_COMMON_GROWTH_H

#include <stddef.h>

enum { GROWTH_MOST_POINTS = 32 };

/* When some values were taken. The clocks never go back, and need not be evenly spaced. */
struct growth_times {
    size_t count;
    double wall_s[GROWTH_MOST_POINTS];
    double active_s[GROWTH_MOST_POINTS]; /* leaves out the time that the program could not run */
    double steps[GROWTH_MOST_POINTS];    /* any count of the work done so far; it may stay 0 */
};

/* All zeros unless the values kept growing to the end. */
struct growth {
    double per_s, per_active_s; /* between `middle` and `last` */
    double gain, lasted_s;      /* in all; the time is active time */
    size_t first, middle, last; /* points: before the first rise, half way, and at the top */
};

/* Judge VALUES, of which there is one for each of TIMES. */
struct growth growth_of(const struct growth_times *times, const double *values);

#endif
