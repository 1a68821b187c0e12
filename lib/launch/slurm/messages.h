/* messages.h: what Slurm writes into a job's log, a line at a time. */
#ifndef RANKWISE_LAUNCH_SLURM_MESSAGES_H
#define RANKWISE_LAUNCH_SLURM_MESSAGES_H

#include "common/rankset.h"

#include <stdbool.h>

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

/* LINE says that a step is being ended, whether after a task's failure or by scancel. */
bool slurm_line_ends_step(const char *line);

struct slurm_task_end {
    struct rankset tasks; /* for the caller to clear */
    char host[256];
    int signal, status; /* one of them is 0 */
    bool is_out_of_memory;
};

/* False, with nothing to clear, unless LINE is srun's account of how some tasks ended. */
bool slurm_line_task_end(const char *line, struct slurm_task_end *end);

/* Every line that the functions above accept has one of these, of 11 bytes or more. Ends in NULL.
 */
extern const char *const slurm_telling_words[];

#endif
