#include "runtime/unwind/callpath.h"

#include "runtime/core/recorder.h"
#include "runtime/unwind/call_tree.h"
#include "runtime/unwind/trail.h"

#include <errno.h>

static uint16_t slots[CALL_TREE_SLOTS];
static const struct call_tree tree = {TABLE_callpath, sizeof(struct callpath_record), slots};

uint32_t callpath_of(const uint64_t *codes, uint32_t count, bool rooted)
{
    if (!recorder_segment)
        return 0;
    struct callpath_record key = {.flags = rooted ? 0 : SAMPLE_GAP};
    for (; count; count--, key.flags = 0) {
        key.code = codes[count - 1];
        if (!(key.parent = call_tree_find(&tree, &key, CALL_TREE_NODES)))
            break;
    }
    return key.parent;
}

struct request {
    const ucontext_t *context;
    uint32_t most_frames, id;
};

static void take(void *argument)
{
    struct request *request = argument;
    struct registers registers;
    struct trail trail;
    if (request->context)
        machine_registers(&registers, request->context);
    trail_take_top(&trail, request->context ? &registers : NULL,
                   recorder_self ? recorder_self->stack : (struct range){0}, SEARCH_SPARINGLY,
                   request->most_frames);
    request->id = callpath_of(trail.codes, trail.count, trail.rooted);
}

uint32_t callpath_take(const ucontext_t *context, uint32_t most_frames)
{
    int saved = errno;
    struct request request = {context, most_frames, 0};
    if (recorder_segment)
        recorder_on_own_stack(take, &request);
    errno = saved;
    return request.id;
}
