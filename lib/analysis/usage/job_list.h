/* job_list.h: many runs as one row a job, and the totals of groups of those. */
#ifndef RANKWISE_ANALYSIS_USAGE_JOB_LIST_H
#define RANKWISE_ANALYSIS_USAGE_JOB_LIST_H

#include "common/index.h"
#include "rundir/usage/usage.h"

/* What is not known is NaN. The texts are of the first run that went wrong, else of the longest. */
struct job_row {
    const char *id, *user, *program, *command, *outcome, *cause, *text, *folder;
    uint32_t runs;
    double started_unix_s, ranks;
    double core_hours, lost_core_hours, efficiency;
    double elapsed_s, time_limit_s;
    double memory_bytes, memory_asked_bytes; /* on a node */
    double cpus, nodes;
    bool memory_is_per_cpu;

    /* While runs are added. Weights are core-seconds. */
    double lead_started_s, lead_weight, ended_unix_s;
    double weight, judged_weight, lost_weight, measured_weight, useful_weight;
};

struct job_group {
    const char *name;
    uint64_t jobs, failed;
    double core_hours, lost_core_hours;
    double measured_hours, useful_hours; /* of the jobs whose efficiency is known */
};

/* A zeroed struct is the empty list. */
struct job_list {
    struct job_row *rows;
    size_t count;
    struct name_index keys, texts;
    struct map users;
};

/* FOLDER is the run's, or NULL for one in a site's folder. */
void job_list_add(struct job_list *list, const struct usage *run, const char *folder);
/* Work out the rows' figures. Nothing can be added after this. */
void job_list_finish(struct job_list *list);
void job_list_clear(struct job_list *list);

bool job_went_wrong(const char *outcome);
void job_group_add(struct job_group *group, const struct job_row *job);

enum job_grouping { BY_PROGRAM, BY_USER, BY_CAUSE };
/* Most core-hours lost first. The caller frees the array. */
struct job_group *job_list_group(const struct job_list *list, enum job_grouping by, size_t *count);

#endif
