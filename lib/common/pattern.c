#include "common/pattern.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

/* The length of the number, such as "0.25" or "*", that TEXT begins with; 0 for none. */
static size_t pattern_number_length(const char *text)
{
    static const char digits[] = "0123456789*";
    size_t length = strspn(text, digits);
    if (length && text[length] == '.' && isdigit((unsigned char)text[length + 1]))
        length += 1 + strspn(text + length + 1, digits);
    return length;
}

void pattern_make(char pattern[PATH_MAX], const char *name)
{
    char *next = pattern;
    while (*name && next < pattern + PATH_MAX - 1) {
        size_t number = *name <= '9' ? pattern_number_length(name) : 0;
        *next++ = number ? '*' : *name;
        name += number ? number : 1;
    }
    *next = '\0';
}

uint32_t pattern_index_add(struct name_index *index, const char *name, const char *others)
{
    if (index->count < PATTERN_MOST_NAMES)
        return name_index_add(index, name);
    uint32_t id = name_index_find(index, name);
    if (id != INDEX_ABSENT)
        return id;
    char pattern[PATH_MAX];
    pattern_make(pattern, name);
    bool has_room = index->count < PATTERN_MOST_NAMES + PATTERN_MOST_GROUPS ||
                    name_index_find(index, pattern) != INDEX_ABSENT;
    return name_index_add(index, has_room ? pattern : others);
}

void pattern_widen(char *label, const char *path)
{
    char *to = label;
    for (const char *from = label; *from && *path;) {
        size_t ours = pattern_number_length(from), theirs = pattern_number_length(path);
        if (!ours || (ours == theirs && strncmp(from, path, ours) == 0)) {
            ours = theirs = ours ? ours : 1;
            memmove(to, from, ours);
            to += ours;
        } else
            *to++ = '*';
        from += ours;
        path += theirs;
    }
    *to = '\0';
}
