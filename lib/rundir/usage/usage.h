/* usage.h: one run in a few lines, so that a hundred thousand can be listed. collect-job keeps it
 * in the run's folder, and a copy with nothing of the user's own in the site's folder. */
#ifndef RANKWISE_RUNDIR_USAGE_USAGE_H
#define RANKWISE_RUNDIR_USAGE_USAGE_H

#include "rundir/folder/files.h"

#include <stdbool.h>
#include <sys/types.h>

struct error;

/* No text is NULL, and what is not known is "" or NaN. */
struct usage {
    const char *job; /* as users see it: "12", "12_3" */
    const char *program, *outcome;
    const char *cause; /* in a few words of our own, the same for all runs that ended alike */
    double started_unix_s, wall_s, ranks;
    double cores; /* that it kept busy or waiting */
    double efficiency;
    double node_memory_bytes; /* the peaks of the ranks on its fullest node, added up */

    /* Of the whole job, as Slurm said when the run was collected. */
    double job_cpus, job_nodes, job_memory_bytes, job_time_limit_s, job_elapsed_s;
    double memory_is_per_cpu;

    /* These never go to the site. */
    const char *run, *command, *text;
    const char *site_file; /* the copy's name there */

    uid_t owner; /* of the file that it was read from */
    char *bytes; /* that the texts lie in, if it was read */
};

#define USAGE_SITE_ENDING "." RUNFILE_USAGE

struct usage usage_unknown(void);

/* From PATH below the folder AT. On failure errno is ENOENT if there is no such file, and ERR,
 * which is otherwise set, is not. The caller frees `bytes`. */
int usage_read(int at, const char *path, struct usage *usage, struct error *err);
int usage_write(const char *folder, const struct usage *usage, struct error *err);

/* A name that nobody else can guess, for the caller to free. */
char *usage_new_site_file(void);
/* Write `site_file` in SITE. Only we can read it, and the folder's group if it is setgid. */
int usage_send_to_site(const char *site, const struct usage *usage, struct error *err);

#endif
