/* layout.h: the nodes and tasks that sbatch works out from a job's options. */
#ifndef RANKWISE_LAUNCH_SLURM_LAYOUT_H
#define RANKWISE_LAUNCH_SLURM_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

struct words;

struct slurm_layout {
    int64_t nodes;     /* the fewest that will do */
    int64_t tasks;     /* on that many nodes */
    bool counts_tasks; /* otherwise there is one for each node, for want of any other word */
    bool has_gpus_per_node;
};

/* False for an option, by its full NAME, that can be left out of the next call. */
bool slurm_layout_reads(const char *name);

/* An option whose value makes no sense counts as not given; sbatch will refuse it. */
struct slurm_layout slurm_layout_of(const struct words *options);

#endif
