/* trail.h: a stack as code addresses, less the runtime's frames and direct recursion. Signal-safe.
 */
#ifndef RANKWISE_RUNTIME_UNWIND_TRAIL_H
#define RANKWISE_RUNTIME_UNWIND_TRAIL_H

#include "runtime/unwind/unwind.h"

#pragma GCC visibility push(hidden)

enum { TRAIL_FRAMES = 512 };

struct trail {
    uint32_t count, steps, most_frames;
    bool rooted;
    uint64_t function;            /* where that of the innermost frame starts */
    uint64_t codes[TRAIL_FRAMES]; /* innermost first */
};

/* The arguments are those of a struct walk. */
void trail_take(struct trail *trail, const struct registers *start, struct range stack,
                enum module_search search);

/* The same, but stopping after MOST_FRAMES. */
void trail_take_top(struct trail *trail, const struct registers *start, struct range stack,
                    enum module_search search, uint32_t most_frames);

/* Start in a frame of which only the return address PC and the stack pointer SP are known. */
void trail_take_above(struct trail *trail, uintptr_t pc, uintptr_t sp, struct range stack);

#pragma GCC visibility pop

#endif
