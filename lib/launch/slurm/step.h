/* step.h: what Slurm tells a task about its step. These variables are inherited, by a job that is
 * submitted from inside a step among others, so they are checked before they are believed.
 * Allocates nothing, since the runtime uses it too. */
#ifndef RANKWISE_LAUNCH_SLURM_STEP_H
#define RANKWISE_LAUNCH_SLURM_STEP_H

#include <stdbool.h>
#include <stdint.h>

#define STEP_LAUNCHER "srun"
#define STEP_RANK_VARIABLE "SLURM_PROCID"
#define STEP_RANKS_VARIABLE "SLURM_STEP_NUM_TASKS"

/* Gives a variable of the process in question, or NULL. */
typedef const char *step_lookup(const void *environment, const char *name);

struct slurm_step {
    const char *job, *step; /* their numbers; NULL where there is none */
    int32_t task_pid;       /* the process that Slurm started, or -1 */
    bool has_terminal;      /* this step, or one that it was started from, is an `srun --pty` */
    uint64_t key; /* the same for all its tasks; another's only once job numbers come round */
};

struct slurm_step slurm_step_read(step_lookup *lookup, const void *environment);

/* Is TASK, whose parent is PARENT, what sbatch or salloc ran, and so no task of a step? */
bool slurm_task_is_script(const struct slurm_step *step, int32_t task, int32_t parent);

/* What Slurm gave this process, or 0. */
uint32_t slurm_step_cpus_per_task(void);

/* This process's job as "12_3", in BYTES, if that is a task of an array; otherwise NULL. */
const char *slurm_step_array_task(char bytes[static 48]);

#endif
