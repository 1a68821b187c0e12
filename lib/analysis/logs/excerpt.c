#include "analysis/logs/excerpt.h"

#include "common/memory.h"

#include <string.h>

enum { ROOM = 512 << 10, MOST_AFTER = 32 << 10, LONGEST_LINE = 1200 };

void excerpt_add(struct excerpt *excerpt, const char *line)
{
    if (excerpt->is_closed)
        return;
    if (!excerpt->text)
        excerpt->text = xreallocarray(NULL, ROOM, 1);
    size_t length = strnlen(line, LONGEST_LINE);
    if (excerpt->size + length + 2 > ROOM) {
        const char *kept = strchr(excerpt->text + ROOM / 2, '\n') + 1;
        excerpt->size -= kept - excerpt->text;
        memmove(excerpt->text, kept, excerpt->size);
    }
    memcpy(mempcpy(excerpt->text + excerpt->size, line, length), "\n", 2);
    excerpt->size += length + 1;
    excerpt->size_after += excerpt->has_failure ? length + 1 : 0;
    excerpt->is_closed = excerpt->size_after > MOST_AFTER;
}

void excerpt_break(struct excerpt *excerpt)
{
    excerpt->is_closed |= excerpt->has_failure;
    if (excerpt->text && !excerpt->is_closed)
        excerpt->text[excerpt->size = 0] = '\0';
}
