/* check.h: the mistakes that can be found before a job waits in the queue. */
#ifndef RANKWISE_JOBS_SCRIPT_CHECK_H
#define RANKWISE_JOBS_SCRIPT_CHECK_H

struct error;
struct job;

/* Its variables, modules, program, files to stage, options for the launch, and the syntax of its
 * setup. What has passed for one case of a sweep is not tried again for the next. */
int check_job(const struct job *job, struct error *err);

#endif
