/* slurm_options.h: what a job asks Slurm for, as sbatch's options. */
#ifndef RANKWISE_JOBS_SPEC_SLURM_OPTIONS_H
#define RANKWISE_JOBS_SPEC_SLURM_OPTIONS_H

#include <stdbool.h>
#include <stdint.h>

struct config;
struct error;
struct job;
struct words;

/* Slurm takes at most one of these. NULL-terminated. */
extern const char *const SLURM_MEMORY_OPTIONS[];
/* The first of them in the map SLURM, or NULL. */
const struct config *slurm_memory_option(const struct config *slurm);

void slurm_add_keys(struct words *keys);

struct allocation {
    int64_t tasks;
    bool packed;      /* shared by cases, so the job's ranks need not fill it */
    bool fewer_nodes; /* may do, where there are fewer tasks than nodes */
};

/* Add the options, each "--name" or "--name=value". Fails on what no cluster could give. */
int slurm_add_options(const struct job *job, struct allocation allocation, struct words *options,
                      struct error *err);

/* What the options ask for in words, such as "4 tasks on 2 nodes, for at most 12 hours". */
char *slurm_describe(const struct words *options);

/* Seconds, from any form that Slurm takes; 0 for no limit, and -1 if TEXT is no time. */
int64_t slurm_parse_time(const char *text);

#endif
