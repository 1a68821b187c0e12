/* words.h: a list of strings that is also an argv. A zeroed struct is the empty list. */
#ifndef RANKWISE_COMMON_WORDS_H
#define RANKWISE_COMMON_WORDS_H

#include <stdbool.h>
#include <stddef.h>

struct words {
    char **items; /* with a NULL after the last, once there is one */
    size_t count;
};

void words_add(struct words *words, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Add a copy of each string up to the NULL. ARGV itself may be NULL. */
void words_append(struct words *words, ...) __attribute__((sentinel));
void words_append_argv(struct words *words, char *const *argv);
void words_add_all(struct words *words, const struct words *more);
/* Add the pieces of TEXT between any of the SEPARATORS. */
void words_split(struct words *words, const char *text, const char *separators);
void words_clear(struct words *words);

/* One string, for the caller to free. */
char *words_join(const struct words *words, const char *separator);

void words_sort(struct words *words);
bool words_has(const struct words *sorted, const char *word);

#endif
