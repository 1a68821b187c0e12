/* printed.h: what a rank last printed, and its last C++ exception. */
#ifndef RANKWISE_ANALYSIS_VERDICT_PRINTED_H
#define RANKWISE_ANALYSIS_VERDICT_PRINTED_H

#include "analysis/stacks/stacks.h"
#include "rundir/records/records_words.h"

/* When and where a line was printed. */
struct printed_line {
    size_t offset; /* in the text */
    int64_t unix_ns;
    bool is_error; /* it went to standard error */
    struct stack stack;
};

struct printed {
    char *text; /* standard output and error in one, from the start of a line; or NULL */
    size_t size;
    size_t unflushed; /* bytes that were still in stdout's buffer as the rank ended */
    int64_t unix_ns;  /* of the last line */
    bool ends_in_error;
    struct printed_line *lines; /* of some, in order */
    size_t line_count;
};

/* Unless it is IN_FULL, this is a shorter text with no lines. */
void printed_read(struct printed *printed, struct symbols *symbols, const struct view *view,
                  bool in_full);
void printed_clear(struct printed *printed);

/* How much of the text was printed before the rank failed, at that time and in that STACK, which
 * may be NULL. The rest is from its signal handlers or from MPI. */
size_t printed_size_before(const struct printed *printed, int64_t unix_ns,
                           const struct stack *stack);
/* The start of MESSAGE stands in the text. */
bool printed_has(const struct printed *printed, const char *message);
/* The line with which MESSAGE, which comes from the first SIZE bytes, was begun. Or NULL. */
const struct printed_line *printed_find(const struct printed *printed, size_t size,
                                        const char *message);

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
