/* sbatch.h: what a job asks Slurm for, as sbatch's options. */
#ifndef RANKWISE_JOBS_SPEC_SBATCH_H
#define RANKWISE_JOBS_SPEC_SBATCH_H

#include "launch/slurm/layout.h"

struct config;
struct error;
struct job;
struct words;

/* The nodes and tasks that CONFIG's `slurm` implies. */
struct slurm_layout sbatch_layout(const struct config *config);

/* The first memory option in the map SLURM, or NULL. */
const struct config *sbatch_memory_option(const struct config *slurm);

/* For an option that run-job sets itself, what to do instead; otherwise NULL. */
const char *sbatch_replacement(const char *name);

struct allocation {
    int64_t tasks;
    bool packed;      /* shared by cases, so the job's ranks need not fill it */
    bool fewer_nodes; /* may do, where there are fewer tasks than nodes */
};

/* Add the options, each "--name" or "--name=value". Fails on what no cluster could give. */
int sbatch_add_options(const struct job *job, struct allocation allocation, struct words *options,
                       struct error *err);

#endif
