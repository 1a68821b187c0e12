/* campaign.h: a sweep on disk: which of its cases remain, their folders, and running one. */
#ifndef RANKWISE_JOB_CAMPAIGN_H
#define RANKWISE_JOB_CAMPAIGN_H

#include "base/rankset.h"
#include "base/words.h"
#include "job/record.h"

struct config;
struct job;
struct sweep;

struct campaign {
    const struct sweep *sweep;
    struct words names;    /* of the cases' folders */
    json_t *cases;         /* as in sweep.json */
    struct rankset remain; /* the indices of the cases to run */
    size_t finished, under_way;
    int64_t most_ranks, most_cpus_per_rank; /* of those to run */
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

/* Look at every case, and write nothing. Clear the campaign afterwards, even on failure. */
int campaign_survey(struct campaign *campaign, const struct sweep *sweep,
                    const struct survey *survey, struct error *err);
void campaign_clear(struct campaign *campaign);

/* Write sweep.json, and give each case that remains a folder in which it is pending. */
int campaign_prepare(const struct campaign *campaign, bool resuming, struct error *err);

/* Run case INDEX unless it is over or under way. With no STOP_FILE it is a task of an array.
 * Gives its folder's name, for the caller to free, or NULL on failure. */
char *campaign_run_case(const struct sweep *sweep, size_t index, const char *stop_file,
                        struct job_status *status, struct error *err);

/* True if no case in sweep.json is pending or running. */
bool campaign_is_over(const struct sweep *sweep);

/* Record as killed the cases that say that they run, when nothing is left to run them. */
void campaign_give_up(const struct campaign *campaign);

/* The highest exit status among the cases; 1 for one that has none yet. */
int campaign_exit_status(const struct campaign *campaign);

/* Have collect-job print the table and write the report. */
void campaign_collect(const struct sweep *sweep);

#endif
