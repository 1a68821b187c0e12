/* shell.h: enough of bash's syntax to tell a script's plain commands from everything else. */
#ifndef RANKWISE_JOBS_IMPORT_SHELL_H
#define RANKWISE_JOBS_IMPORT_SHELL_H

#include "common/words.h"

/* One line of a script, with those that it goes on into: after a backslash, inside quotes, in a
 * here-document, or up to the end of a loop or an `if`. */
struct statement {
    char *text;
    struct words words;        /* as typed, less redirections and comments */
    struct words literal;      /* the same without quotes; "" for one that the shell would expand */
    struct words redirections; /* as typed, each with its target */
    bool is_simple;            /* one command: no pipe, list, loop or here-document */
    bool runs_commands;        /* by $( ) or backquotes */
    bool has_background;
};

/* The statements, without blank lines and comments. The caller frees them with the next. */
struct statement *shell_read(const char *script, size_t *count);
void shell_free(struct statement *statements, size_t count);

/* True if the shell would pass on that word as it stands, less its quotes. */
bool shell_is_literal(const struct statement *statement, size_t word);

#endif
