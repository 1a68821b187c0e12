/* origins.h: the call path of a block, without taking a stack for each of a stream of temporaries.
 *
 * An origin is what can be told for nothing: the caller, the depth of the stack and the size class.
 * While an origin's live blocks grow in number, each gets its own stack. Once they only replace
 * one another, stacks are taken as time allows, and the others borrow one. Small blocks
 * get stacks of their own only once an origin has several samples, or the heap is growing. */
#ifndef RANKWISE_RUNTIME_HEAP_ORIGINS_H
#define RANKWISE_RUNTIME_HEAP_ORIGINS_H

#include "runtime/heap/blocks.h"

#pragma GCC visibility push(hidden)

/* Set the `origin` and `path` of the new BLOCK at START. Returns whether that origin is growing. */
bool origins_enter(uintptr_t start, struct block *block, uintptr_t caller);
void origins_leave(uintptr_t start, const struct block *block);

/* While this is on, all of this thread's blocks get the path that it has now. */
void origins_share_path(bool on);

/* This thread's stack, or 0 if it cannot be taken safely. */
uint16_t origins_take_path(void);

uint32_t origins_random(void);

#pragma GCC visibility pop

#endif
