/* Choosing the parts that record, and laying out their state for each thread. */
#include "runtime/core/core.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

/* NAME is LENGTH bytes long. Returns whether any part has it. */
static bool switch_off(const char *name, size_t length)
{
    bool found = false;
    for (const struct recorder_part *part = PARTS; part < PARTS + PART_COUNT; part++) {
        if (part->name && strncasecmp(name, part->name, length) == 0 && !part->name[length])
            found = core_parts[part - PARTS].off = true;
    }
    return found;
}

size_t core_choose_parts(void)
{
    enum { CACHE_LINE = 64 };
    static const char separators[] = ", \t\r\n";
    const char *list = getenv("RANKWISE_OFF");
    for (size_t length; list && *(list += strspn(list, separators)); list += length)
        if (!switch_off(list, length = strcspn(list, separators)))
            recorder_warn("RANKWISE_OFF must be a list of recorders, such as io,sampler, but it is",
                          list);

    size_t size = roundup(sizeof(struct recorder_thread), CACHE_LINE);
    for (const struct recorder_part *part = PARTS; part < PARTS + PART_COUNT; part++) {
        struct core_part *chosen = &core_parts[part - PARTS];
        if (part->state_size && !chosen->off) {
            chosen->state_offset = size;
            size += roundup(part->state_size, CACHE_LINE);
        }
    }
    return size;
}

bool recorder_is_on(const char *name)
{
    for (const struct recorder_part *part = PARTS; part < PARTS + PART_COUNT; part++) {
        if (part->name && strcmp(name, part->name) == 0)
            return !core_parts[part - PARTS].off;
    }
    return false;
}
