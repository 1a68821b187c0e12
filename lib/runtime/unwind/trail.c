#include "runtime/unwind/trail.h"

static bool add_frame(const struct frame *frame, void *context)
{
    enum { MOST_STEPS = 4096 }; /* bounds the cost of a sample in a deep recursion */
    struct trail *trail = context;
    if (!frame_is_ours(frame)) {
        uint64_t code = module_code(frame->module, frame->address);
        if (trail->count == 0)
            trail->function = frame->function ? module_code(frame->module, frame->function) : code;
        if (trail->count == 0 || code != trail->codes[trail->count - 1])
            trail->codes[trail->count++] = code;
    }
    return trail->count < trail->most_frames && ++trail->steps < MOST_STEPS;
}

void trail_take_top(struct trail *trail, const struct registers *start, struct range stack,
                    enum module_search search, uint32_t most_frames)
{
    trail->count = trail->steps = 0;
    trail->most_frames = most_frames < TRAIL_FRAMES ? most_frames : TRAIL_FRAMES;
    trail->rooted = unwind(&(struct walk){start, stack, search, add_frame, trail});
}

void trail_take(struct trail *trail, const struct registers *start, struct range stack,
                enum module_search search)
{
    trail_take_top(trail, start, stack, search, TRAIL_FRAMES);
}

void trail_take_above(struct trail *trail, uintptr_t pc, uintptr_t sp, struct range stack)
{
    struct registers start = {.pc = pc};
    register_set(&start, REGISTER_SP, sp);
    trail_take(trail, &start, stack, SEARCH_SPARINGLY);
}
