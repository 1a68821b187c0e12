/* locate.h: from a running Slurm job to its run's folder. */
#ifndef RANKWISE_LAUNCH_LOCATE_LOCATE_H
#define RANKWISE_LAUNCH_LOCATE_LOCATE_H

struct error;

/* The folder of the live run of the job ID, for the caller to free, or NULL. */
char *locate_job_run(const char *id, struct error *err);

#endif
