/* srun.h: starting ranks with srun, and finding out why Slurm has signalled them. */
#ifndef RANKWISE_LAUNCH_SLURM_SRUN_H
#define RANKWISE_LAUNCH_SLURM_SRUN_H

#include <stdbool.h>
#include <stdint.h>

struct words;

struct srun_needs {
    int32_t ranks;    /* 0 for the allocation's tasks */
    bool pmi2_only;   /* the program's MPI does not speak PMIx */
    bool inside_step; /* which holds the CPUs already, as the shell of `srun --pty` does */
};

/* Add those that run-job has left in RANKWISE_SRUN_OPTIONS, for this launch alone. */
void srun_add_job_options(struct words *command);
/* Add to COMMAND, an srun with the user's options, what those leave out. */
void srun_add_options(struct words *command, struct srun_needs needs);

/* Which of pmix and pmi2 srun offers; "" if the site has a default. The answer stays in the
 * environment, so that the launches below this process need not ask Slurm again. */
const char *srun_learn_mpi_types(void);

enum slurm_fate { SLURM_JOB_GOES_ON, SLURM_JOB_ENDS, SLURM_JOB_OUT_OF_TIME };

/* Slurm sends the same SIGTERM as a warning, for scancel and at the time limit. This asks its
 * controller about the job that we are in, for 9 s at most. With no answer, the job goes on. */
enum slurm_fate slurm_ask_fate(void);

/* The file that takes the stderr of the batch job that we are in, for the caller to free, or NULL.
 */
char *slurm_ask_own_log(void);

/* Slurm says that a job was cancelled only in its log. That line from the end of the file at PATH,
 * for the caller to free, or NULL. */
char *slurm_find_cancel_notice(const char *path);
/* The same from our own stderr or stdout, if one of them is that log. */
char *slurm_find_own_cancel_notice(void);

#endif
