/* messages.h: what Slurm writes into a job's log, a line at a time. */
#ifndef RANKWISE_LAUNCH_SLURM_MESSAGES_H
#define RANKWISE_LAUNCH_SLURM_MESSAGES_H

#include <stdbool.h>

struct rankset;

enum slurm_stop {
    SLURM_NOT_STOPPED,
    SLURM_CANCELLED,
    SLURM_TIME_LIMIT,
    SLURM_NODE_FAILURE,
    SLURM_PREEMPTED,
    SLURM_REQUEUED,
};

/* Why LINE says that the job was stopped. A step's line that gives no reason says nothing. */
enum slurm_stop slurm_line_stop(const char *line);
/* True if LINE says that the job numbered JOB itself was cancelled, with no other cause. */
bool slurm_line_cancels(const char *line, const char *job);
bool slurm_line_is_out_of_memory(const char *line);
bool slurm_line_is_srun_error(const char *line);

/* Add the tasks that LINE says died of a fault of their own, and were not stopped from outside. */
void slurm_line_add_crashed_tasks(const char *line, struct rankset *tasks);

#endif
