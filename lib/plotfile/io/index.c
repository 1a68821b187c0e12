#include "plotfile/io/index.h"

#include "common/memory.h"
#include "common/sort.h"
#include "plotfile/io/box.h"

#include <stdlib.h>

enum { FAN = 8, DEEPEST = 12 };

/* Depth 0 is the boxes in Morton order. Each node above is the box around FAN nodes below it. */
struct box_index {
    const struct plotfile_box *boxes;
    uint32_t *order;
    int top;
    size_t counts[DEEPEST];
    struct plotfile_box *nodes[DEEPEST];
};

static const struct plotfile_box *node_box(const struct box_index *index, int depth, size_t node)
{
    return depth ? &index->nodes[depth][node] : &index->boxes[index->order[node]];
}

/* Which bit of which axis each bit of the key is: always the top one of the longest axis left. */
struct key_plan {
    int count;
    struct {
        int axis, bit;
    } picks[32];
};

static struct key_plan plan_keys(const struct plotfile_box *all)
{
    struct key_plan plan = {0};
    int bits[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        while ((box_length(all, axis) - 1) >> bits[axis])
            bits[axis]++;
    for (; plan.count < 32 && bits[0] + bits[1] + bits[2]; plan.count++) {
        int axis = bits[2] >= bits[1] && bits[2] >= bits[0] ? 2 : bits[1] >= bits[0] ? 1 : 0;
        plan.picks[plan.count].axis = axis;
        plan.picks[plan.count].bit = --bits[axis];
    }
    return plan;
}

static uint32_t *morton_order(const struct plotfile_box *boxes, size_t count)
{
    struct plotfile_box all = box_around(boxes, count);
    struct key_plan plan = plan_keys(&all);
    uint64_t *keys = xcalloc(count, sizeof *keys);
    for (size_t box = 0; box < count; box++) {
        uint64_t key = 0;
        for (int i = 0; i < plan.count; i++) {
            int axis = plan.picks[i].axis;
            key =
                key << 1 | (((int64_t)boxes[box].lo[axis] - all.lo[axis]) >> plan.picks[i].bit & 1);
        }
        keys[box] = key << 32 | box;
    }
    qsort(keys, count, sizeof *keys, sort_by_uint64);
    uint32_t *order = xcalloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)keys[i];
    free(keys);
    return order;
}

struct box_index *box_index_create(const struct plotfile_box *boxes, size_t count)
{
    struct box_index *index = xcalloc(1, sizeof *index);
    index->boxes = boxes;
    index->order = count ? morton_order(boxes, count) : xcalloc(1, sizeof *index->order);
    index->counts[0] = count;
    while (index->counts[index->top] > FAN) {
        int below = index->top++;
        index->counts[index->top] = (index->counts[below] + FAN - 1) / FAN;
        struct plotfile_box *nodes = xcalloc(index->counts[index->top], sizeof *nodes);
        for (size_t i = 0; i < index->counts[below]; i++) {
            struct plotfile_box pair[] = {*node_box(index, below, i), nodes[i / FAN]};
            nodes[i / FAN] = box_around(pair, i % FAN ? 2 : 1);
        }
        index->nodes[index->top] = nodes;
    }
    return index;
}

void box_index_destroy(struct box_index *index)
{
    if (!index)
        return;
    for (int depth = 1; depth <= index->top; depth++)
        free(index->nodes[depth]);
    free(index->order);
    free(index);
}

struct box_search box_search(const struct box_index *index, const struct plotfile_box *region)
{
    return (struct box_search){.index = index, .region = *region, .depth = index->top};
}

bool box_search_next(struct box_search *search)
{
    const struct box_index *index = search->index;
    while (search->node < index->counts[search->depth]) {
        size_t node = search->node;
        bool meets =
            box_intersect(node_box(index, search->depth, node), &search->region, &search->shared);
        if (meets && search->depth) {
            search->depth--;
            search->node *= FAN;
            continue;
        }
        /* After a family's last child comes the parent's next sibling. */
        for (search->node++; search->node % FAN == 0 && search->depth < index->top; search->depth++)
            search->node /= FAN;
        if (meets) {
            search->box = index->order[node];
            return true;
        }
    }
    return false;
}
