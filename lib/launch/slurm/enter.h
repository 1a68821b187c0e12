/* enter.h: running a command of ours inside a job that is under way, beside its ranks. */
#ifndef RANKWISE_LAUNCH_SLURM_ENTER_H
#define RANKWISE_LAUNCH_SLURM_ENTER_H

#include <stdint.h>

struct words;

enum slurm_input { SLURM_NO_INPUT, SLURM_PIPED_INPUT, SLURM_TERMINAL };

struct slurm_entry {
    int64_t job;
    int nodes;        /* it runs once on each; 0 means 1 */
    const char *host; /* the one node to run on, or NULL for any */
    enum slurm_input input;
};

/* Add srun and its options to COMMAND. The caller adds the program after them. */
void slurm_enter_job(struct words *command, struct slurm_entry entry);

#endif
