/* follow.h: waiting for submitted jobs. The queue says when they are over, and their own records
 * say how they ended, so waiting ends even if Slurm forgets them. */
#ifndef RANKWISE_JOBS_SUBMIT_FOLLOW_H
#define RANKWISE_JOBS_SUBMIT_FOLLOW_H

struct config;
struct error;
struct words;

/* Copy the job's log to stdout as it grows. Returns its exit status, or -1. */
int follow_job(const struct config *config, const char *id, const char *folder, struct error *err);

/* Wait until all of IDS have left the queue. FOLDER is their sweep's. */
int follow_sweep(const struct config *config, const struct words *ids, const char *folder,
                 struct error *err);

#endif
