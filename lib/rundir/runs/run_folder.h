/* run_folder.h: which run a user means by a folder. Unlike profile/reader.h, this also finds a run
 * that ended before anything was recorded. */
#ifndef RANKWISE_RUNDIR_RUNS_RUN_FOLDER_H
#define RANKWISE_RUNDIR_RUNS_RUN_FOLDER_H

#include <stdbool.h>
#include <stddef.h>

struct error;

/* PATH itself if it holds no runs; otherwise its run called NAME, or with NULL its newest, which is
 * named on stderr if there was a choice. The caller frees the result. NULL on failure. */
char *run_folder_choose(const char *path, const char *name, struct error *err);

/* FOLDER holds something that only a run leaves: a profile, a Backtrace or a job's log. */
bool run_folder_is_run(const char *folder);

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
