/* callpath.h: a stack as one number, for a recorder to keep in its records.
 *
 * The number is the id of the innermost frame in the `callpath` table, so equal stacks share it. It
 * is 0 if nothing is recorded, or the table is full. These calls work anywhere: in a signal
 * handler, inside malloc, or on a coroutine's small stack. They take no lock, and keep errno. */
#ifndef RANKWISE_RUNTIME_UNWIND_CALLPATH_H
#define RANKWISE_RUNTIME_UNWIND_CALLPATH_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#pragma GCC visibility push(hidden)

/* This thread's stack, where a signal interrupted it at CONTEXT, or here if that is NULL. The
 * runtime's frames are left out. The cost grows with MOST_FRAMES, of which 512 can be kept. */
uint32_t callpath_take(const ucontext_t *context, uint32_t most_frames);

/* A stack that the caller has put together, innermost first. ROOTED says that it is whole. */
uint32_t callpath_of(const uint64_t *codes, uint32_t count, bool rooted);

#pragma GCC visibility pop

#endif
