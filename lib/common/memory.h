/* memory.h: allocation for the offline tools, which end with a message when memory runs out.
 * Check a size that was read from a file before passing it here. Release with free(). */
#ifndef RANKWISE_COMMON_MEMORY_H
#define RANKWISE_COMMON_MEMORY_H

#include <stddef.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* For reading files into. A large block from malloc starts 16 bytes into a page, and Zen 3 copies
 * six times slower to there. */
void *xalloc_page_aligned(size_t size) __attribute__((returns_nonnull));

/* Make room for item COUNT, zeroed, in an array that has only ever grown through this call. */
void *xgrow(void *items, size_t count, size_t size) __attribute__((returns_nonnull));

/* Add a zeroed item to ITEMS, count it, and give its address: *APPEND(names, name_count) = name. */
#define APPEND(items, count)                                                                       \
    ((items) = xgrow((items), (count), sizeof *(items)), &(items)[(count)++])

#endif
