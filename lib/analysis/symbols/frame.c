#include "analysis/symbols/symbols.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const struct frame *place_own_frame(const struct place *place)
{
    for (size_t i = 0; i < place->count; i++)
        if (place->frames[i].own)
            return &place->frames[i];
    return NULL;
}

char *frame_name(const struct frame *frame)
{
    if (frame->function)
        return xstrdup(frame->function);
    if (frame->module && !frame->address)
        return xstrdup(basename(frame->module));
    if (frame->module)
        return xasprintf("%s+0x%" PRIx64, basename(frame->module), frame->address);
    return frame->address ? xasprintf("0x%" PRIx64, frame->address) : xstrdup("??");
}

char *frame_phrase(const struct frame *frame)
{
    char *name = frame_name(frame), *phrase = name;
    if (frame->line && !frame->function && !frame->address)
        phrase = xasprintf("%s:%d", basename(frame->file), frame->line);
    else if (frame->line)
        phrase = xasprintf("%s at %s:%d", name, basename(frame->file), frame->line);
    else if (frame->function && frame->module)
        phrase = xasprintf("%s in %s", name, basename(frame->module));
    if (phrase != name)
        free(name);
    return phrase;
}
