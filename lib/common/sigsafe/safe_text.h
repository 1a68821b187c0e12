/* safe_text.h: building text where stdio is not allowed. Signal-safe. */
#ifndef RANKWISE_COMMON_SIGSAFE_SAFE_TEXT_H
#define RANKWISE_COMMON_SIGSAFE_SAFE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* `bytes` always ends in a NUL. What does not fit is dropped, and `cut` says so. */
struct safe_text {
    char *bytes;
    size_t room, length;
    bool cut;
};

struct safe_text safe_text_on(char *bytes, size_t room);
void safe_put(struct safe_text *text, const char *more);
/* Each of the strings up to the NULL. */
void safe_join(struct safe_text *text, ...) __attribute__((sentinel));
void safe_put_integer(struct safe_text *text, int64_t value);
/* In BASE 10 or 16, with zeros in front to make up WIDTH digits. */
void safe_put_digits(struct safe_text *text, uint64_t value, unsigned base, unsigned width);

/* The decimal number at TEXT, after any blanks; -1 if there is none or TEXT is NULL. */
int64_t safe_number(const char *text);

/* Whether the value of a variable turns it on: a number above 0, or true, yes or on in any case.
 * TEXT may be NULL. */
bool safe_is_on(const char *text);

/* Read up to ROOM - 1 bytes of /proc/PID/NAME, and put a NUL after them. Returns how many. */
size_t safe_read_proc(int32_t pid, const char *name, char *bytes, size_t room);

#endif
