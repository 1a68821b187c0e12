#include "runtime/output/site.h"

#include "runtime/unwind/trail.h"

#include <errno.h>
#include <string.h>

struct request {
    uint64_t *frames;
    uint32_t count;
};

static void take(void *argument)
{
    struct request *request = argument;
    struct trail trail;
    trail_take_top(&trail, NULL, recorder_self->stack, SEARCH_SPARINGLY, WORDS_FRAMES);
    request->count = trail.count;
    memcpy(request->frames, trail.codes, trail.count * sizeof *trail.codes);
}

uint32_t site_take(uint64_t frames[WORDS_FRAMES])
{
    int saved = errno;
    struct request request = {.count = 0};
    request.frames = frames;
    if (recorder_self)
        recorder_on_own_stack(take, &request);
    errno = saved;
    return request.count;
}
