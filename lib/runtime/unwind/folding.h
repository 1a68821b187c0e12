/* folding.h: a stack of any depth in bounded room, with its repeats folded. Signal-safe. */
#ifndef RANKWISE_RUNTIME_UNWIND_FOLDING_H
#define RANKWISE_RUNTIME_UNWIND_FOLDING_H

#include "runtime/unwind/unwind.h"

#pragma GCC visibility push(hidden)

enum { FOLDED_FRAMES = 384 };

struct folded_frame {
    uintptr_t address;
    struct module *module;
    uint64_t depth;   /* in the whole stack; where it jumps, frames were left out */
    uint64_t repeats; /* how many more times the `period` frames that end here occur */
    uint32_t period;
};

/* Start from zeros. */
struct folding {
    struct folded_frame frames[FOLDED_FRAMES];
    uint32_t count;
    uint32_t unfolded; /* the first frame that may become part of a repeat */
    uint32_t matched;  /* of one more round of the last frame's repeat */
    uint64_t depth;
};

void folding_add(struct folding *folding, uintptr_t address, struct module *module);
void folding_finish(struct folding *folding);

#pragma GCC visibility pop

#endif
