/* look.h: measuring what is in memory, and keeping its history. Signal-safe; keeps errno. */
#ifndef RANKWISE_RUNTIME_HEAP_LOOK_H
#define RANKWISE_RUNTIME_HEAP_LOOK_H

#include "runtime/heap/blocks.h"

#pragma GCC visibility push(hidden)

/* Bring the history up to date, and the resident sizes too if that is affordable or URGENT. */
void look_at_heap(bool urgent);

/* Add a point to the history, as the heap has grown by a step. It opens no file. */
void look_at_growth(void);

/* The counted BLOCK is about to be freed, and may have come and gone between two looks. */
void look_at_leaving_block(uintptr_t start, const struct block *block);

/* Is a refusal of BYTES more than the echo of the last one? */
bool look_failure_is_news(uint64_t bytes);
/* Record it, with what every site holds now. */
void look_at_failure(uint64_t bytes, uint16_t path);

#pragma GCC visibility pop

#endif
