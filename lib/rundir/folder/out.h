/* out.h: the folder of runs is called `out` by default, a name that programs use too. Where we made
 * it, it gives way to them, and becomes `rankwise-out`. Signal-safe. */
#ifndef RANKWISE_RUNDIR_FOLDER_OUT_H
#define RANKWISE_RUNDIR_FOLDER_OUT_H

#include <stdbool.h>
#include <stddef.h>

/* Create the folder of runs OUT and its missing parents. Returns -1 with errno on failure. */
int out_make(const char *out);

/* Replace the last part of PATH that is `out` with `rankwise-out`. False, with PATH unchanged, if
 * it has no such part or the result would not fit in ROOM. */
bool out_rename_in(char *path, size_t room);

/* For a reader, who may be given `out`, `out/RUN` or a file in that. If PATH is not there, or is
 * the program's file `out`, change it to where it was moved. Returns whether it did. */
bool out_follow(char *path, size_t room);

/* Both take a PATH of the program's, relative to the descriptor AT, and act only if it is a folder
 * `out` that we made. They keep errno, and need little stack for any other PATH. */

/* The program is about to put a file there: move the folder away. Returns whether it was ours. */
bool out_give_way(int at, const char *path);
/* The program makes a folder there, which is its own from now on. True for the first to ask, whose
 * mkdir would have succeeded without us. */
bool out_hand_over(int at, const char *path);

#endif
