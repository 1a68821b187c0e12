/* guard.h: --guard-heap. A block ends where a page that cannot be touched begins, and once freed
 * cannot be touched either. Takes no lock, and keeps errno. */
#ifndef RANKWISE_RUNTIME_HEAP_GUARD_H
#define RANKWISE_RUNTIME_HEAP_GUARD_H

#include "runtime/heap/guard_damage.h"

#pragma GCC visibility push(hidden)

void guard_start(void);

/* A zeroed block, or NULL if this one is to go unguarded. */
void *guard_allocate(size_t size, size_t alignment, uintptr_t caller);

/* MEMORY's entry if it is guarded, or else NULL. */
static inline struct block *guard_find(const void *memory)
{
    struct block *block = UNLIKELY(guard_is_on) ? blocks_find((uintptr_t)memory) : NULL;
    return block && block->flags & BLOCK_GUARDED ? block : NULL;
}

/* Aborts if the block has been freed, or its margins written. */
void guard_check(void *memory, const struct block *block);
void guard_free(void *memory, struct block *block);

#pragma GCC visibility pop

#endif
