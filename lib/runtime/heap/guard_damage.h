/* guard_damage.h: how a guarded block lies in its pages, and what was done to it. Signal-safe. */
#ifndef RANKWISE_RUNTIME_HEAP_GUARD_DAMAGE_H
#define RANKWISE_RUNTIME_HEAP_GUARD_DAMAGE_H

#include "runtime/heap/blocks.h"

#pragma GCC visibility push(hidden)

/* Bytes next to a block that share its pages are filled with MARGIN_BYTE. */
enum { FRONT_MARGIN = 64, MARGIN_BYTE = 0xf5 };

/* It stays on in a forked child, which has guarded blocks to free. */
extern bool guard_is_on;
extern size_t guard_page;

/* The pages that can be touched. One that cannot lies on each side. */
struct range guard_pages_of(uintptr_t start, size_t size);

/* The offset of the written byte that is nearest to the block, or 0 if there is none. */
int64_t guard_find_written_margin(uintptr_t start, size_t size);

void guard_note(enum heap_damage_kind kind, const struct block *block, int64_t offset);

/* Note a live block whose margins have been written. */
void guard_check_all(void);

#pragma GCC visibility pop

#endif
