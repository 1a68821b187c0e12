/* find.h: the runs in a folder of runs, and the jobs that they belong to. It reads two small files
 * of each run, and finds those too that ended before anything was recorded. */
#ifndef RANKWISE_RUNDIR_RUNS_FIND_H
#define RANKWISE_RUNDIR_RUNS_FIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct error;

/* No text is NULL; what is not known is "". */
struct found_run {
    char *folder;
    const char *name;              /* the last part of `folder` */
    char *job, *step, *array_task; /* Slurm's: "12", "0", "9_3" */
    char *program;                 /* without its folder */
    char *job_name;                /* the `name:` of a job of run-job */
    int64_t started_unix_ns;
    bool is_latest; /* OUT/latest points to it */
};

/* A zeroed struct is the empty list. */
struct found_runs {
    struct found_run *items; /* oldest first */
    size_t count;
};

/* The runs and sweeps in PATH, or PATH alone if it is one. There may be none. */
int runs_find(struct found_runs *runs, const char *path, struct error *err);
/* Add the cases of each sweep that is in RUNS. */
void runs_add_cases(struct found_runs *runs);
/* The runs of one job in PATH, which are its steps in the order that they started. JOB is "12" or
 * "9_3", or NULL for the job of the newest run; outside Slurm a run is a job by itself. Fails, with
 * errno ENOENT, if there are none. */
int runs_find_job(struct found_runs *runs, const char *path, const char *job, struct error *err);
/* NULL if there are none. */
const struct found_run *runs_newest(const struct found_runs *runs);
void runs_clear(struct found_runs *runs);

/* The name of the newest run in OUT of run-job's job NAME, and of SLURM_JOB unless that is NULL.
 * NULL if there is none. The caller frees it. */
char *runs_find_named(const char *out, const char *name, const char *slurm_job);

/* FOLDER holds something that only a run leaves, such as a profile, a Backtrace or a job's log. */
bool run_folder_is_run(const char *folder);
/* PATH as a user gave it, or where that was moved to (folder/out.h), which is then said on stderr.
 * The caller frees it. */
char *runs_locate(const char *path);

#endif
