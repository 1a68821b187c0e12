/* sites.h: the heap's records in the segment. Signal-safe, and takes no lock. */
#ifndef RANKWISE_RUNTIME_HEAP_SITES_H
#define RANKWISE_RUNTIME_HEAP_SITES_H

#include "runtime/heap/blocks.h"
#include "runtime/heap/heap.h"

#pragma GCC visibility push(hidden)

enum { HEAP_SITES = 4096 };

/* NULL until a block has been counted, and in a forked child. */
extern struct heap_record *sites_total;

/* Threads may lose an update of these, which only pace the history. */
extern uint64_t sites_peak_sum, sites_large_frees;

#define EACH_SITE(item)                                                                            \
    for (struct heap_site_record *item = SEGMENT_RECORDS(recorder_segment, heap_site),             \
                                 *end = item + segment_count(recorder_segment, TABLE_heap_site);   \
         item < end; item++)

/* The id of PATH's site, or of the one for all others; 0 if nothing can be recorded. */
uint16_t sites_of_path(uint16_t path);
void sites_count(uint16_t id, int64_t bytes);

/* Map the tables, as there may be no room for them once they are needed. */
bool sites_prepare(void);

void sites_note_damage(struct heap_damage_record damage);

static inline uint64_t block_weight(const struct block *block)
{
    return block->size >= HEAP_LARGE || block->flags & BLOCK_MAPPED ? block->size : block->weight;
}

#pragma GCC visibility pop

#endif
