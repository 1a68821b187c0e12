/* memory.h: looking at memory that may not be there. Signal-safe; errno is not kept. */
#ifndef RANKWISE_RUNTIME_UNWIND_MEMORY_H
#define RANKWISE_RUNTIME_UNWIND_MEMORY_H

#include "runtime/core/range.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* These ask the kernel, so they never fault. */
bool memory_holds(const uint32_t *word, uint32_t value);
bool memory_is_readable(uintptr_t address, size_t size);

struct memory_reader {
    struct range trusted; /* known to be there, such as a thread's stack */
    struct range checked; /* the page that was last found readable */
};

bool memory_check_page(struct memory_reader *reader, uintptr_t address);

/* Read the aligned word at ADDRESS, if it is there, whatever it belongs to. */
__attribute__((no_sanitize_address)) static inline bool
memory_read(struct memory_reader *reader, uintptr_t address, uintptr_t *word)
{
    if (!address || address % sizeof *word ||
        !(range_has(reader->trusted, address) || memory_check_page(reader, address)))
        return false;
    *word = *(const uintptr_t *)address;
    return true;
}

/* Call WORK, and return false if it faulted: another thread can unmap what was just readable.
 * It takes the crash handler, which calls memory_abandon_work first, and SIGSEGV unblocked. */
bool memory_guard(void (*work)(void *), void *argument);
/* Returns only if this thread is in no guarded work. MASK is the one that the work had. */
void memory_abandon_work(const sigset_t *mask);

#pragma GCC visibility pop

#endif
