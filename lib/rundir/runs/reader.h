/* reader.h: find the runs among the files and folders that a user named, and read their ranks. */
#ifndef RANKWISE_RUNDIR_RUNS_READER_H
#define RANKWISE_RUNDIR_RUNS_READER_H

#include "common/index.h"
#include "common/rankset.h"
#include "rundir/records/view.h"

struct error;

struct run_files {
    char *name;
    char *folder; /* where its profiles really are */
    int64_t start_unix_ns;
    char **paths;
    size_t path_count;
    int32_t first_rank; /* in the first of them, which started at start_unix_ns */
    uint32_t namesake;  /* the run before it in the list that has its name, or INDEX_ABSENT */
};

/* A zeroed struct is the empty list. */
struct run_list {
    struct run_files *runs; /* oldest first */
    size_t count;
    size_t latest; /* the run that was last added to */
    struct name_index names;
    uint32_t *last_named; /* for each of those, the last run that has it */
};

/* Add the runs in PATH: a profile, a run's folder, or a folder of runs. Fails, naming the file, on
 * one that is no profile (errno ENOEXEC) or a damaged one, and on a folder with none (ENOENT). */
int run_list_add(struct run_list *list, const char *path, struct error *err);
/* The same for many paths, in two parts: the runs are in no order until they are sorted. */
int run_list_gather(struct run_list *list, const char *path, struct error *err);
void run_list_sort(struct run_list *list);
void run_list_clear(struct run_list *list);

/* The run called NAME. With NULL, the newest, which is named on stderr if there was a choice. */
const struct run_files *run_list_choose(const struct run_list *list, const char *name,
                                        struct error *err);

/* Whether RUN's folder is its own, rather than one that its profiles were copied to. */
bool run_is_at_home(const struct run_files *run);

/* VIEW lasts only for the call. Return -1, with ERR set, to stop the reading. */
typedef int rank_visitor(const struct view *view, void *context, struct error *err);

struct coverage {
    int32_t ranks;          /* in the job */
    struct rankset missing; /* those with no profile; the caller clears it */
    bool damaged;           /* some of those were saved, but fail their checksum */
};

/* Visit each rank once, in no fixed order, holding one file in memory at a time.
 * A damaged rank is left out, and named on stderr. COVERAGE may be NULL. */
int run_read(const struct run_files *run, rank_visitor *visit, void *context,
             struct coverage *coverage, struct error *err);

#endif
