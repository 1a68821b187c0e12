/* slurm.h: talking to Slurm, through its own commands. Nothing here needs accounting. */
#ifndef RANKWISE_LAUNCH_SLURM_SLURM_H
#define RANKWISE_LAUNCH_SLURM_SLURM_H

#include <stdbool.h>
#include <stdint.h>

struct config;
struct error;
struct words;

/* Drop what a job that we are in has put in the environment, which sbatch would pass on. */
void slurm_leave_parent_job(void);

/* Ask whether the job could ever run. A refusal names the line of CONFIG that is the cause. */
int slurm_test(const struct config *config, const struct words *options, struct error *err);

/* Queue SCRIPT, which gets ARGUMENT. The job's id, for the caller to free, or NULL. */
char *slurm_submit(const struct words *options, const char *script, const char *argument,
                   struct error *err);

/* Add the option that sends the log to FOLDER/PATTERN. */
int slurm_add_log(struct words *options, const char *folder, const char *pattern,
                  struct error *err);

/* The user's jobs that have not ended, sorted: "12" and, with TASKS, "12_3" too. */
int slurm_active_jobs(const struct config *config, bool tasks, struct words *ids,
                      struct error *err);
/* A map from each of FOLDER's cases that waits or runs in Slurm to its job's id. Without ASKING,
 * all that was ever submitted counts. The caller destroys it. */
struct config *slurm_queued_cases(const struct config *config, const char *folder, bool asking,
                                  struct error *err);
/* Such as "TIMEOUT", for the caller to free; NULL once Slurm has forgotten the job. */
char *slurm_final_state(const struct config *config, const char *id);

/* The most tasks that this site allows in one array, or 0 if it does not say. */
int64_t slurm_array_limit(void);

/* From inside a job. Its id is "12", "12_3" in an array, or "" outside one. */
const char *slurm_own_job(void);
int64_t slurm_own_restarts(void);
int slurm_requeue_own_job(struct error *err);

#endif
