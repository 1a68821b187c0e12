/* text.h: reading what people typed, and writing their text so that it stays text. */
#ifndef RANKWISE_COMMON_TEXT_H
#define RANKWISE_COMMON_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* True if the whole of TEXT is a decimal integer, or a finite number. */
bool text_to_integer(const char *text, int64_t *value);
bool text_to_number(const char *text, double *value);

/* Inline, and quick to say no, since each line of a huge log meets it many times. */
static inline bool text_starts_with(const char *text, const char *prefix)
{
    return !*prefix || (*text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0);
}

bool text_ends_with(const char *text, const char *suffix);

/* WORDS ends in NULL, or is NULL. */
bool text_is_among(const char *word, const char *const *words);

/* Cut blanks from both ends, in place. */
char *text_trim(char *text);

/* Split off the line at *CURSOR in place, without its LF or CRLF. NULL after the last one. */
char *text_next_line(char **cursor);

/* The candidate that WORD is most likely a misspelling of, or NULL if none is close. */
const char *text_nearest(const char *word, const char *const *candidates, size_t count);

/* The bytes of the UTF-8 character that TEXT begins with, or 0 if it begins with a stray byte. */
size_t text_character_size(const char *text);

/* For a terminal, in place: tabs become blanks, and other control characters '?'. */
void text_make_printable(char *text);
/* As one word of a shell command, quoted only if it needs to be. */
void text_put_shell(FILE *out, const char *text);
/* As one CSV field, which a spreadsheet will not take for a formula. */
void text_put_csv(FILE *out, const char *text);
/* As HTML or SVG text, or an attribute's value. A byte that is not UTF-8 becomes U+FFFD. */
void text_put_html(FILE *out, const char *text);
/* The same for at most MOST bytes. An ellipsis takes the place of the middle, since names and paths
 * differ most at their ends, and a place ends in its file and line. */
void text_put_html_within(FILE *out, const char *text, size_t most);

/* A figure for people, valid to the end of the statement: printf("%s", text_bytes(n).text). */
struct figure {
    char text[32];
};
struct figure text_bytes(double bytes);     /* "512 B", "1.5 MiB" */
struct figure text_seconds(double seconds); /* "12 us", "3.21 s", "2 h 05 min" */

#endif
