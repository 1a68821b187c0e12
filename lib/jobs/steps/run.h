/* run.h: a case's steps, one after another. Each is a run of its own, in CASE/step-NAME. */
#ifndef RANKWISE_JOBS_STEPS_RUN_H
#define RANKWISE_JOBS_STEPS_RUN_H

struct error;
struct runner;

/* As runner_launch, for a job with steps. It begins at the first that is not finished. */
int steps_run(struct runner *runner, struct error *err);

#endif
