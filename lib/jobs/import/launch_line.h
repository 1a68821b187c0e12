/* launch_line.h: a script's srun, mpirun or profile-ranks, as the keys of a job. */
#ifndef RANKWISE_JOBS_IMPORT_LAUNCH_LINE_H
#define RANKWISE_JOBS_IMPORT_LAUNCH_LINE_H

#include <stdbool.h>

struct config;
struct statement;

/* True if a launcher is named anywhere in it. */
bool launch_line_is(const struct statement *statement);

/* A map with `command`, and perhaps `ranks`, `threads`, `launcher`, `profile`, `debug`, `stdin` and
 * a line of `setup` for the other redirections. NULL unless it is one plain launch whose options
 * are all known. The caller destroys it. */
struct config *launch_line_read(const struct statement *line);

/* A `command` in which bash runs TEXT. */
struct config *launch_line_by_shell(const char *text);

/* True if WORD, as it was typed, is just the value of the variable NAME. */
bool launch_line_is_variable(const char *word, const char *name);

#endif
