#include "analysis/profile/order.h"

#include "common/memory.h"
#include "common/sort.h"

/* Here items are numbered from 1, below an item 0 that holds the roots. */
struct sibling {
    uint32_t parent, item;
    double weight;
};

static int by_parent_and_weight(const void *left, const void *right)
{
    const struct sibling *a = left, *b = right;
    int order = SMALLER_FIRST(a->parent, b->parent);
    order = order ? order : LARGER_FIRST(a->weight, b->weight);
    return order ? order : SMALLER_FIRST(a->item, b->item);
}

uint32_t *order_depth_first(const struct branch *items, uint32_t count)
{
    struct sibling *siblings = xcalloc(count, sizeof *siblings);
    uint32_t *sizes = xcalloc((size_t)count + 1, sizeof *sizes);
    for (uint32_t item = count; item > 0; item--) {
        uint32_t parent = items[item - 1].parent + 1;
        siblings[item - 1] = (struct sibling){parent, item, items[item - 1].weight};
        sizes[parent] += ++sizes[item];
    }
    SORT(siblings, count, by_parent_and_weight);

    /* A parent has the lower number, so it is placed before any of its children. */
    uint32_t *positions = xcalloc(count, sizeof *positions), next = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || siblings[i].parent != siblings[i - 1].parent)
            next = siblings[i].parent ? positions[siblings[i].parent - 1] + 1 : 0;
        positions[siblings[i].item - 1] = next;
        next += sizes[siblings[i].item];
    }
    free(siblings);
    free(sizes);
    return positions;
}
