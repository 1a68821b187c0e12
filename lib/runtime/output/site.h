/* site.h: the stack at an event that may come in floods, at a bounded cost. Signal-safe. */
#ifndef RANKWISE_RUNTIME_OUTPUT_SITE_H
#define RANKWISE_RUNTIME_OUTPUT_SITE_H

#include "runtime/core/recorder.h"

#pragma GCC visibility push(hidden)

/* Is the event at NOW, in ticks, one of the few that get a stack? Those are the first of a burst,
 * and then one in every few milliseconds. *BUDGET starts as 0. */
static inline bool site_is_due(uint64_t *budget, uint64_t now)
{
#ifdef __aarch64__
    uint64_t gap;
    __asm__("mrs %0, cntfrq_el0" : "=r"(gap));
    gap >>= 8;
#else
    const uint64_t gap = 1 << 23;
#endif
    enum { BURST = 8 };
    if (*budget > now + (BURST - 1) * gap)
        return false;
    *budget = (*budget > now ? *budget : now) + gap;
    return true;
}

/* Fill FRAMES with the program's innermost ones, and return how many. Keeps errno. */
uint32_t site_take(uint64_t frames[WORDS_FRAMES]);

#pragma GCC visibility pop

#endif
