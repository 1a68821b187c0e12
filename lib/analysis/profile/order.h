/* order.h: the order in which a tree's rows are listed. */
#ifndef RANKWISE_ANALYSIS_PROFILE_ORDER_H
#define RANKWISE_ANALYSIS_PROFILE_ORDER_H

#include <stdint.h>

/* One of COUNT items, numbered from 0, in a forest. */
struct branch {
    uint32_t parent; /* below its own number; INDEX_ABSENT for a root */
    double weight;
};

/* Each item's position when they are listed depth first, the heaviest of siblings first. With
 * roots alone, that is by falling weight. The caller frees the array. */
uint32_t *order_depth_first(const struct branch *items, uint32_t count);

#endif
