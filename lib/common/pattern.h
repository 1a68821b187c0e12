/* pattern.h: names that differ only in their numbers. A file or zone for each rank and step makes
 * millions of names, but few patterns. */
#ifndef RANKWISE_COMMON_PATTERN_H
#define RANKWISE_COMMON_PATTERN_H

#include "common/index.h"

#include <limits.h>

enum { PATTERN_MOST_NAMES = 50000, PATTERN_MOST_GROUPS = 10000 };

/* NAME with a '*' for each number. */
void pattern_make(char pattern[PATH_MAX], const char *name);
/* Put a '*' for each number in LABEL that PATH, which has the same pattern, does not share. */
void pattern_widen(char *label, const char *path);

/* As name_index_add, but past PATTERN_MOST_NAMES a new name is taken for its pattern, and past
 * PATTERN_MOST_GROUPS of those for OTHERS. */
uint32_t pattern_index_add(struct name_index *index, const char *name, const char *others);

#endif
