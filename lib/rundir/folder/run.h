/* run.h: a run's name and its folder, OUT/NAME. */
#ifndef RANKWISE_RUNDIR_FOLDER_RUN_H
#define RANKWISE_RUNDIR_FOLDER_RUN_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

/* What started a run. Any text may be NULL. */
struct run_origin {
    /* The same for all processes that must arrive at this run by themselves, and for no others.
     * 0 for a process that names its run alone. */
    uint64_t key;
    const char *job, *step; /* Slurm's numbers for them */
    const char *array_task; /* "12_3", if the job is a task of an array */
    const char *program;    /* its path or name; the ranks of one launch may differ in this */
};

enum { RUN_NAME_SIZE = 104, RUN_ORIGIN_SIZE = 256 };

/* It holds no pointers, so it can be copied and sent. */
struct run {
    char name[RUN_NAME_SIZE];
    char folder[PATH_MAX - 2 * NAME_MAX]; /* absolute, with room for a file's name after it */
    char origin[RUN_ORIGIN_SIZE];         /* the text of its origin.txt, or "" for none */
    uint64_t naming_key; /* not 0 while another process of the launch may yet decide the name */
    bool shared;         /* see access.h */
};

#define RUN_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_+="

/* Up to 96 of those characters, and not "latest". */
bool run_name_is_valid(const char *name);

/* Choose the run; nothing is created. OUT, NAME and ORIGIN may be NULL, and the first two empty.
 * OUT is then RANKWISE_OUT, or "out". NAME is then RANKWISE_RUN, or a new one that shows the job,
 * step and program, such as job12-step0-solver-3fa9c1. RANKWISE_SHARE=1 makes it shared.
 * Returns -1 with errno (EINVAL for a bad name) on failure. Not signal-safe. */
int run_choose(struct run *run, const char *out, const char *name, const struct run_origin *origin);

/* Create the folder, and point OUT/latest at it if it is new. This can change RUN's name and
 * folder: the first process of a launch to get here names it for all, and a file that is in OUT's
 * way is left alone. With PART, never settle on a run that holds PART.prof already: go on to
 * NAME-2, NAME-3 and so on. Returns -1 with errno on failure. Signal-safe. */
int run_open(struct run *run, const char *part);

/* If RUN would be in `out` and that is a file, put it in `rankwise-out`. Returns whether it did. */
bool run_avoid_file(struct run *run);

enum run_change { RUN_LOST = -1, RUN_IN_PLACE, RUN_MOVED, RUN_REMADE };

/* For a writer that fails with ENOENT or ENOTDIR in an opened run's folder. The program may have
 * needed the name `out`, and RUN->folder is then changed to where the run was moved; or it may have
 * removed the folder, which is then made again, empty. RUN_LOST comes with errno. Signal-safe. */
enum run_change run_follow(struct run *run);

#endif
