/* progress.h: a sweep on disk: which of its cases remain, their folders, and running one. */
#ifndef RANKWISE_JOBS_SWEEP_PROGRESS_H
#define RANKWISE_JOBS_SWEEP_PROGRESS_H

#include "common/rankset.h"
#include "common/words.h"
#include "rundir/status/status.h"

struct config;
struct job;
struct sweep;

struct progress {
    const struct sweep *sweep;
    struct words names;      /* of the cases' folders */
    json_t *cases;           /* as in sweep.json */
    struct rankset remain;   /* the indices of the cases to run */
    struct rankset to_judge; /* of the finished ones whose `results` have changed */
    size_t finished, under_way;
    size_t outdated; /* of those to run, how many had finished before an input or a step changed */
    char *changed;   /* one such */
    bool force, resuming;                   /* as in the survey */
    int64_t most_tasks, most_cpus_per_rank; /* of those to run */
    size_t widest;                          /* the case with the most CPUs a rank */
};

struct survey {
    const struct config *queued; /* cases to leave to Slurm, or NULL */
    bool force;                  /* finished cases remain too */
    bool resuming;               /* failed cases are over too */
    /* Called for each case that remains, unless NULL. */
    int (*visit)(const struct job *job, size_t index, void *context, struct error *err);
    void *context;
};

/* Look at every case, and write nothing. Clear the progress afterwards, even on failure. */
int progress_survey(struct progress *progress, const struct sweep *sweep,
                    const struct survey *survey, struct error *err);
void progress_clear(struct progress *progress);

/* Write sweep.json, take changed results again, and give each case that remains a folder in which
 * it is pending. */
int progress_prepare(const struct progress *progress, struct error *err);

/* As a task of an array, run case INDEX, and collect the sweep if that was the last. Returns its
 * exit status, or -1. */
int progress_run_task(const struct sweep *sweep, size_t index, struct error *err);

/* Record as killed the cases that say that they run, when nothing is left to run them. */
void progress_give_up(const struct progress *progress);

/* The highest exit status among the cases; 1 for one that has none yet. */
int progress_exit_status(const struct progress *progress);

/* Have collect-job print the table and write the report. */
void progress_collect(const struct sweep *sweep);

#endif
