/* queued.h: Slurm's queue, in terms of a config and of a sweep's cases. */
#ifndef RANKWISE_JOBS_SUBMIT_QUEUED_H
#define RANKWISE_JOBS_SUBMIT_QUEUED_H

#include <stdbool.h>

struct config;
struct error;
struct words;

/* The value of `slurm.clusters`, or NULL. */
const char *queued_clusters(const struct config *config);

/* Ask whether the job could ever run. A refusal names the line of CONFIG that is the cause. */
int queued_test(const struct config *config, const struct words *options, struct error *err);

/* A map from each of FOLDER's cases that waits or runs in Slurm to its job's id. Without ASKING,
 * all that was ever submitted counts. The caller destroys it. */
struct config *queued_cases(const struct config *config, const char *folder, bool asking,
                            struct error *err);

#endif
