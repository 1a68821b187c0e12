/* Charging waits back along the critical path that led to each. Jump pointers find where a wait
 * began in logarithmic time, so a chain of many ranks costs no more than a short one. */
#include "analysis/replay/steps.h"

#include "common/memory.h"

#include <math.h>

uint32_t paths_add(struct paths *paths, struct node node)
{
    if (!paths->count)
        *APPEND(paths->nodes, paths->count) = (struct node){.start = -INFINITY, .end = -INFINITY};
    const struct node *parent = &paths->nodes[node.parent], *jump = &paths->nodes[parent->jump];
    bool equal_jumps = parent->depth - jump->depth == jump->depth - paths->nodes[jump->jump].depth;
    node.jump = equal_jumps ? jump->jump : node.parent;
    node.depth = parent->depth + 1;
    *APPEND(paths->nodes, paths->count) = node;
    return (uint32_t)paths->count - 1;
}

void paths_charge(struct paths *paths, uint32_t node, double since)
{
    struct node *nodes = paths->nodes, *first = &nodes[node];
    while (nodes[first->parent].end > since)
        first = &nodes[nodes[first->jump].end > since ? first->jump : first->parent];
    nodes[node].waiters++;
    first->waiters--;
    first->caused_s += fmax(first->end - fmax(since, first->start), 0);
}

void paths_settle(struct paths *paths)
{
    for (size_t id = paths->count; id-- > 1;) {
        struct node *node = &paths->nodes[id];
        node->caused_s += node->waiters * (node->end - node->start);
        paths->nodes[node->parent].waiters += node->waiters;
    }
}
