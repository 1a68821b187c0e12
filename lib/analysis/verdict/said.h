/* said.h: what a rank last printed, and its last C++ exception. */
#ifndef RANKWISE_ANALYSIS_VERDICT_SAID_H
#define RANKWISE_ANALYSIS_VERDICT_SAID_H

#include "analysis/stacks/stacks.h"
#include "rundir/records/records_words.h"

/* When and where a line was printed. */
struct said_line {
    size_t offset; /* in the text */
    int64_t unix_ns;
    bool is_error; /* it went to standard error */
    struct stack stack;
};

struct said {
    char *text; /* standard output and error in one, from the start of a line; or NULL */
    size_t size;
    size_t unflushed; /* bytes that were still in stdout's buffer as the rank ended */
    int64_t unix_ns;  /* of the last line */
    bool ends_in_error;
    struct said_line *lines; /* of some, in order */
    size_t line_count;
};

/* Unless it is IN_FULL, this is a shorter text with no lines. */
void said_read(struct said *said, struct symbols *symbols, const struct view *view, bool in_full);
void said_clear(struct said *said);

/* How much of the text was printed before that time, as far as can be told. */
size_t said_size_before(const struct said *said, int64_t unix_ns);
/* The line with which MESSAGE, which comes from the first SIZE bytes, was begun. Or NULL. */
const struct said_line *said_find(const struct said *said, size_t size, const char *message);

struct thrown {
    char *type, *what; /* `what` may be empty */
    enum thrown_state state;
    int64_t unix_ns;
    struct stack stack; /* where it was thrown; may be empty */
};

/* The exception that is in flight in the rank, or else its latest. NULL if it threw none. */
struct thrown *thrown_read(struct symbols *symbols, const struct view *view);
void thrown_destroy(struct thrown *thrown); /* accepts NULL */

#endif
