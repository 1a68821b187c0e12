/* call_tree.h: a table whose records are the nodes of a call tree, shared by all threads.
 * Signal-safe, and takes no lock. */
#ifndef RANKWISE_RUNTIME_UNWIND_CALL_TREE_H
#define RANKWISE_RUNTIME_UNWIND_CALL_TREE_H

#include "rundir/records/segment.h"

#pragma GCC visibility push(hidden)

enum { CALL_TREE_NODES = UINT16_MAX, CALL_TREE_SLOTS = 1 << 17 };

struct call_tree {
    enum table table;
    size_t record_size; /* each record begins like a callpath_record */
    uint16_t *slots;    /* CALL_TREE_SLOTS ids, open-addressed; zeros at first */
};

/* The id of the node like KEY. If there is none, it is added while the table has fewer than LIMIT
 * records; otherwise the result is 0. */
uint16_t call_tree_find(const struct call_tree *tree, const struct callpath_record *key,
                        uint32_t limit);

#pragma GCC visibility pop

#endif
