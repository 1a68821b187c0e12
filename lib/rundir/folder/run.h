/* run.h: a run's name and its folder, OUT/NAME. */
#ifndef RANKWISE_RUNDIR_FOLDER_RUN_H
#define RANKWISE_RUNDIR_FOLDER_RUN_H

#include <limits.h>
#include <stdbool.h>

struct placement;

enum { RUN_NAME_SIZE = 104 };

struct run {
    char name[RUN_NAME_SIZE];
    char folder[PATH_MAX - 2 * NAME_MAX]; /* absolute, with room for a file's name after it */
};

/* Letters, digits, '-', '_', '+' and '=', up to 96 of them, and not "latest". */
bool run_name_is_valid(const char *name);

/* Choose the run; nothing is created. OUT and NAME may be NULL or empty. OUT is then RANKWISE_OUT,
 * or "out". NAME is then RANKWISE_RUN; or one that all ranks of PLACEMENT's launch arrive at by
 * themselves; or, for a lone process or a NULL PLACEMENT, a new one made from the time.
 * Returns -1 with errno (EINVAL for a bad name) on failure. Not signal-safe. */
int run_choose(struct run *run, const char *out, const char *name,
               const struct placement *placement);

/* Create the folder, and point OUT/latest at it if it is new. With PART, never settle on a run that
 * holds PART.prof already: go on to NAME-2, NAME-3 and so on. Returns -1 with errno on failure.
 * Signal-safe. */
int run_open(struct run *run, const char *part);

#endif
