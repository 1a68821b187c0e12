/* index.h: which of many boxes meet a region. A packed R-tree, of about 8 bytes a box. */
#ifndef RANKWISE_PLOTFILE_IO_INDEX_H
#define RANKWISE_PLOTFILE_IO_INDEX_H

#include "rankwise_plotfile.h"

struct box_index;

/* BOXES must outlive it. */
struct box_index *box_index_create(const struct plotfile_box *boxes, size_t count);
void box_index_destroy(struct box_index *index); /* accepts NULL */

/* After each box_search_next that gives true, BOX meets the region in SHARED. */
struct box_search {
    size_t box;
    struct plotfile_box shared;

    const struct box_index *index;
    struct plotfile_box region;
    int depth;
    size_t node;
};

struct box_search box_search(const struct box_index *index, const struct plotfile_box *region);
bool box_search_next(struct box_search *search);

#endif
