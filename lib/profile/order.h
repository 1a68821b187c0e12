/* order.h: putting rows in order. */
#ifndef RANKWISE_PROFILE_ORDER_H
#define RANKWISE_PROFILE_ORDER_H

#include <stdint.h>
#include <stdlib.h>

/* qsort for an array that may be empty and NULL. */
#define SORT(items, count, compare)                                                                \
    ((count) ? qsort((items), (count), sizeof *(items), (compare)) : (void)0)

static inline int larger_first(double a, double b)
{
    return (a < b) - (a > b);
}

/* One of COUNT items, numbered from 0, in a forest. */
struct branch {
    uint32_t parent; /* below its own number; INDEX_ABSENT for a root */
    double weight;
};

/* Each item's position when they are listed depth first, the heaviest of siblings first. With
 * roots alone, that is by falling weight. The caller frees the array. */
uint32_t *order_depth_first(const struct branch *items, uint32_t count);

#endif
