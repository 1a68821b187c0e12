/* sample_tree.h: the call tree in the `sample` table, shared by all threads. Signal-safe. */
#ifndef RANKWISE_RUNTIME_SAMPLER_SAMPLE_TREE_H
#define RANKWISE_RUNTIME_SAMPLER_SAMPLE_TREE_H

#include "rundir/records/segment.h"

#pragma GCC visibility push(hidden)

struct sample_path {
    const uint64_t *codes; /* innermost first */
    uint32_t count;
    uint64_t function; /* stands for codes[0] when there is no room for that */
    uint16_t call;
    bool rooted, main_thread;
};

enum sample_fit { FIT_EXACTLY, FIT_COARSELY, FIT_NOWHERE };

/* Before any other call. */
bool sample_tree_begin(struct segment *segment); /* false if there is no room for the table */

/* PATH's node; never NULL. As the table fills, new paths lose their line, then their callers. */
struct sample_record *sample_tree_find(const struct sample_path *path, enum sample_fit *fit);

/* The node for waits for a core whose place is not known. */
struct sample_record *sample_tree_queued(bool main_thread);

#pragma GCC visibility pop

#endif
