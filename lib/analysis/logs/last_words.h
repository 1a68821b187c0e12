/* last_words.h: the message that a program ended with, from the end of its output. */
#ifndef RANKWISE_ANALYSIS_LOGS_LAST_WORDS_H
#define RANKWISE_ANALYSIS_LOGS_LAST_WORDS_H

#include "analysis/logs/catalogue.h"

#include <stdint.h>

/* How sure it is that the words tell why the program ended. */
enum certainty {
    WORDS_NONE,
    WORDS_LAST,   /* merely the last line printed, which may be ordinary progress */
    WORDS_LIKELY, /* they read like an error, and little or nothing came after them */
    WORDS_FATAL,  /* the catalogue knows that the program ends with them */
};

struct stated_place {
    char *function, *file; /* each may be NULL */
    int line;
};

/* The strings are owned, and NULL for what is not known. */
struct last_words {
    enum certainty certainty;
    bool is_announced;         /* as an error, and not merely in words of trouble */
    char *text;                /* on one line, out of its box, and nothing but what was printed */
    int32_t rank;              /* by the label of its line or the message itself, or -1 */
    struct stated_place place; /* that the message names; of a stack, the user's innermost frame */
    char *raised_in;           /* the library's function that raised it */
    char *source;              /* whose message it is: "GROMACS" */
    enum message_kind kind;
    char *meaning, *advice; /* the catalogue's words, never to be shown as a quotation */
};

/* Read the SIZE bytes of TEXT: one rank's output, or a job's with all its ranks and its launcher.
 * With a RANK of 0 or more, lines that are labelled as another rank's are passed over. PROGRAM, the
 * path of the one that failed, may be NULL. This loads the catalogue, so call it only for a
 * failure. False, with nothing to clear, if the program said nothing. */
bool last_words_find(struct last_words *words, const char *text, size_t size, int32_t rank,
                     const char *program);
/* Take MESSAGE, which is known to be the cause, such as an exception's text, and look it up. */
void last_words_explain(struct last_words *words, const char *message);
void last_words_clear(struct last_words *words);

#endif
