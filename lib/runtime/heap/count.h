/* count.h: choosing the blocks to count, and counting them. Takes no lock, and keeps errno. */
#ifndef RANKWISE_RUNTIME_HEAP_COUNT_H
#define RANKWISE_RUNTIME_HEAP_COUNT_H

#include "runtime/heap/blocks.h"
#include "runtime/heap/heap.h"

#pragma GCC visibility push(hidden)

#define CALLER ((uintptr_t)__builtin_return_address(0))

/* Small blocks are sampled by counting their bytes down. Callers and size classes are spread over
 * several counts, since one that has a count to itself is estimated almost exactly. */
enum { STREAMS = 32 };
extern RECORDER_TLS int32_t count_left[STREAMS];

extern bool count_is_on;
/* Blocks smaller than this need only count_down. It is 0 while every block needs a look. */
extern size_t count_quick_limit;

static inline unsigned count_stream(size_t size, uintptr_t caller)
{
    return (unsigned)(caller + (63 ^ __builtin_clzll(size | 1))) % STREAMS;
}

/* True if that is all there is to do for this block. Otherwise nothing has changed. */
static inline bool count_down(size_t size, uintptr_t caller)
{
    if (UNLIKELY(size >= count_quick_limit))
        return false;
    int32_t *count = &count_left[count_stream(size, caller)], left = *count - (int32_t)size;
    if (UNLIKELY(left < 0))
        return false;
    *count = left;
    return true;
}

/* A request that count_down declined has given MEMORY, or NULL. Returns MEMORY. A block that is
 * guarded has its entry already. */
void *count_new(void *memory, size_t size, uintptr_t caller, enum block_flag kind);
/* A request was refused. Returns NULL. */
void *count_failure(size_t size);

/* The block at MEMORY is about to go. False if it is not known; otherwise BLOCK gets its entry. */
bool count_forget(const void *memory, struct block *block);
/* The same for a guarded block, whose entry stays. */
void count_release(uintptr_t start, struct block *block);
/* It has not gone after all. */
void count_restore(uintptr_t start, const struct block *block);

void count_start(void);
void count_stop(void);
/* From now on count_down declines every block. */
void count_slowly(void);
/* Let some more small blocks be known. */
void count_allow_spares(void);

#pragma GCC visibility pop

#endif
