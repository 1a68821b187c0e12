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

enum { BLOCKS_HASHES = 1 << 16 };
/* A bit for each hash that a known block has, or had lately. It spares most calls of free a search,
 * and is small because waiting for it to come from memory is most of what a free costs us. */
extern uint64_t blocks_filter[BLOCKS_HASHES / 64];

/* Neighbours in the heap are neighbours here, and so share a cache line. */
static inline unsigned blocks_hash(uintptr_t start)
{
    return ((start >> 5) + (start >> 21)) % BLOCKS_HASHES;
}

static inline bool blocks_may_have(const void *start)
{
    unsigned hash = blocks_hash((uintptr_t)start);
    return __atomic_load_n(&blocks_filter[hash / 64], __ATOMIC_RELAXED) >> hash % 64 & 1;
}

/* Clear START's bit, unless a known block has it. If another thread is given a block of that hash
 * and frees it within this call, its entry may be left behind, which a guarded one must not be. */
void blocks_tidy_filter(uintptr_t start);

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
