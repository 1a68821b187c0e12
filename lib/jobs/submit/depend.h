/* depend.h: `after`, the jobs that must succeed first, by Slurm's id or by name. */
#ifndef RANKWISE_JOBS_SUBMIT_DEPEND_H
#define RANKWISE_JOBS_SUBMIT_DEPEND_H

#include "jobs/submit/request.h"

struct job;
struct words;

/* Add the ids of those that have not succeeded yet. Fails on one that never can. */
int depend_find(const struct job *job, enum request_mode mode, struct words *ids,
                struct error *err);

/* Make the job wait until IDS have ended in the way that KIND, such as "afterok", says. */
void depend_add_option(struct words *options, const char *kind, const struct words *ids);

#endif
