/* allocation.h: the Slurm job that this process is in, by its environment. */
#ifndef RANKWISE_LAUNCH_SLURM_ALLOCATION_H
#define RANKWISE_LAUNCH_SLURM_ALLOCATION_H

#include <stdbool.h>
#include <stdint.h>

/* Each is -1 outside a job, and 0 where the job does not say. */
int64_t slurm_job_number(void);
int32_t slurm_job_nodes(void);
int32_t slurm_job_tasks(void);
int32_t slurm_job_cpus_per_task(void);

/* The id that users see: "12", "12_3" in an array, or "" outside a job. */
const char *slurm_own_job(void);
int64_t slurm_own_restarts(void);
int64_t slurm_own_array_task(void); /* -1 outside an array */

bool slurm_is_below_step(void); /* srun has started this process, or one of its ancestors */

/* Drop what a job that we are in has put in the environment, which sbatch would pass on. */
void slurm_leave_parent_job(void);

struct slurm_launch {
    int64_t ranks, cpus_per_rank;
    bool is_step;        /* one of several in turn, which the allocation may not be shaped for */
    bool has_neighbours; /* others run beside it */
};

/* Set the environment so that the next srun takes this launch's share of the CPUs and GPUs. It then
 * passes on the whole environment, even in a job that has --export=NONE, and ignores the binding of
 * a step that the job was submitted from. */
void slurm_prepare_launch(struct slurm_launch launch);

#endif
