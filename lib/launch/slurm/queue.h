/* queue.h: submitting jobs and asking about them, through Slurm's own commands. Nothing here needs
 * accounting. CLUSTERS is the value of --clusters, or NULL. */
#ifndef RANKWISE_LAUNCH_SLURM_QUEUE_H
#define RANKWISE_LAUNCH_SLURM_QUEUE_H

#include <stdbool.h>
#include <stdint.h>

struct error;
struct words;

bool slurm_is_installed(void);

enum slurm_answer { SLURM_ACCEPTS, SLURM_REFUSES, SLURM_UNREACHABLE };

/* Ask whether a job with sbatch's OPTIONS could ever run. Unless it could, ERR says why. */
enum slurm_answer slurm_test(const struct words *options, struct error *err);

/* Queue SCRIPT, which gets ARGUMENT. The job's id, for the caller to free, or NULL. */
char *slurm_submit(const struct words *options, const char *script, const char *argument,
                   struct error *err);

/* Add the option that sends the log to FOLDER/PATTERN. */
int slurm_add_log(struct words *options, const char *folder, const char *pattern,
                  struct error *err);

/* The user's jobs that have not ended, sorted: "12" and, with TASKS, "12_3" too. */
int slurm_active_jobs(const char *clusters, bool tasks, struct words *ids, struct error *err);

/* Such as "TIMEOUT", for the caller to free; NULL once Slurm has forgotten the job. */
char *slurm_final_state(const char *clusters, const char *id);

/* Until the time limit of the job ID. Infinite if it has none, or if that cannot be learnt soon. */
double slurm_seconds_left(const char *id);

struct slurm_job {
    int64_t number; /* what its tasks are told; for a task of an array, not the id that users see */
    int nodes;
    char *work_folder, *log; /* either may be NULL */
};

/* Describe the job ID, such as "12", "12_3" or "12+1". Fails unless it is running. */
int slurm_find_running_job(const char *id, struct slurm_job *job, struct error *err);
void slurm_job_clear(struct slurm_job *job);

/* The most tasks that this site allows in one array, or 0 if it does not say. */
int64_t slurm_array_limit(void);

int slurm_requeue(const char *id, struct error *err);

#endif
