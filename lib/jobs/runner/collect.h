/* collect.h: having collect-job write the verdict and the report on a run, a case or a sweep. */
#ifndef RANKWISE_JOBS_RUNNER_COLLECT_H
#define RANKWISE_JOBS_RUNNER_COLLECT_H

enum { COLLECT_UNSEEN = -1 };

/* What it prints goes to the descriptor OUTPUT, or nowhere. A failure is only remarked on. */
void runner_collect(const char *folder, int output);

#endif
