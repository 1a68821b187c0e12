/* excerpt.h: the part of a log in which its last words are looked for. It follows the log until a
 * little after the first failure, since what comes later is that failure's wake. Private. */
#ifndef RANKWISE_ANALYSIS_LOGS_EXCERPT_H
#define RANKWISE_ANALYSIS_LOGS_EXCERPT_H

#include <stdbool.h>
#include <stddef.h>

/* A zeroed struct is empty. Free `text`, which ends in a NUL. */
struct excerpt {
    char *text;
    size_t size, size_after; /* the latter since the failure */
    bool has_failure, is_closed;
};

void excerpt_add(struct excerpt *excerpt, const char *line);
/* Lines of the log were passed over, so what it has is either all or nothing of a failure. */
void excerpt_break(struct excerpt *excerpt);

#endif
