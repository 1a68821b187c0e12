/* run_folder.h: which run a user means by a folder, or by a list of files and folders. */
#ifndef RANKWISE_RUNDIR_RUNS_RUN_FOLDER_H
#define RANKWISE_RUNDIR_RUNS_RUN_FOLDER_H

#include "rundir/runs/find.h"

#include <stdbool.h>
#include <stddef.h>

struct error;

/* PATH itself if it holds no runs; otherwise its run called NAME, or with NULL its newest, which is
 * named on stderr if there was a choice. The caller frees the result. NULL on failure. */
char *run_folder_choose(const char *path, const char *name, struct error *err);

struct run_input {
    char *path;
    bool is_folder;
    size_t place; /* counts the changes of folder from the first input to this one */
};

/* A zeroed struct is the empty list. */
struct run_inputs {
    struct run_input *items;
    size_t count;
    char *folder; /* of the chosen run, or else of the first input; may be NULL */
};

/* The COUNT files and folders in PATHS, less those that lie in other runs than the chosen one. */
int run_inputs_choose(struct run_inputs *inputs, char *const *paths, size_t count, const char *name,
                      struct error *err);
void run_inputs_clear(struct run_inputs *inputs);

#endif
