/* follow.h: waiting for submitted jobs. The queue says when they are over, and their own records
 * say how they ended, so waiting ends even if Slurm forgets them. */
#ifndef RANKWISE_JOBS_SUBMIT_FOLLOW_H
#define RANKWISE_JOBS_SUBMIT_FOLLOW_H

struct config;
struct error;
struct tail;
struct words;

/* Show TAIL as it grows. Returns the job's exit status, or -1. */
int follow_job(const struct config *config, const char *id, const char *folder, struct tail *tail,
               struct error *err);

/* Wait until all of IDS have left the queue. FOLDER is their sweep's. TAIL is shown meanwhile. */
int follow_sweep(const struct config *config, const struct words *ids, const char *folder,
                 struct tail *tail, struct error *err);

#endif
