/* blocks.h: the known blocks, by address. Signal-safe, and takes no lock. */
#ifndef RANKWISE_RUNTIME_HEAP_BLOCKS_H
#define RANKWISE_RUNTIME_HEAP_BLOCKS_H

#include "runtime/core/recorder.h"

#pragma GCC visibility push(hidden)

enum block_flag {
    BLOCK_COUNTED = 1 << 0, /* in a site's live bytes */
    BLOCK_SPARE = 1 << 1,   /* small, and known only because there was room */
    BLOCK_MAPPED = 1 << 2,  /* from mmap */
    BLOCK_TOUCHED = 1 << 3, /* it has been seen to be all in memory */
    BLOCK_GUARDED = 1 << 4,
    BLOCK_FREED = 1 << 5, /* guarded, and kept out of reach for a while */
};

struct block {
    uint64_t size;
    union {
        uintptr_t caller; /* of a spare one, which has no path */
        struct {
            uint32_t weight; /* the bytes that a small counted one stands for */
            uint16_t origin, freed_path;
        };
    };
    uint16_t path, site, flags;
    uint16_t guard_group;
};

enum { BLOCKS_FILTER_BITS = 16 };
/* How many known blocks have each hash. It spares most calls of free a search. */
extern uint8_t blocks_filter[1 << BLOCKS_FILTER_BITS];

/* Neighbours in the heap are neighbours here, and so share a cache line. */
static inline uint8_t *blocks_filter_of(uintptr_t start)
{
    return &blocks_filter[((start >> 5) + (start >> 21)) % sizeof blocks_filter];
}

static inline bool blocks_may_have(const void *start)
{
    return __atomic_load_n(blocks_filter_of((uintptr_t)start), __ATOMIC_RELAXED);
}

/* False if there is no memory for it. */
bool blocks_add(uintptr_t start, const struct block *block);
/* Let blocks_holding find it from within, too. */
void blocks_index(uintptr_t start, uint64_t size);
/* The entry, which is good until the block is freed; or NULL. */
struct block *blocks_find(uintptr_t start);
/* Remove the entry, and copy it to BLOCK. False if there is none. */
bool blocks_take(uintptr_t start, struct block *block);
/* The start of the block that holds ADDRESS, whose entry is copied to BLOCK; or 0. It can miss. */
uintptr_t blocks_holding(uintptr_t address, struct block *block);
/* Other threads may free a block while it is visited. */
void blocks_visit(void (*visit)(uintptr_t start, struct block *block, void *context),
                  void *context);

#pragma GCC visibility pop

#endif
