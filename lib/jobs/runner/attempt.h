/* attempt.h: what one attempt leaves in a run's folder, which is kept when the job runs again. */
#ifndef RANKWISE_JOBS_RUNNER_ATTEMPT_H
#define RANKWISE_JOBS_RUNNER_ATTEMPT_H

struct error;
struct run;

/* Move the profiles, stacks and reports of attempt NUMBER, unless that is 0, into attempt-NUMBER/.
 * The log, and the program's own files, stay where they are. */
int attempt_set_aside(const struct run *run, int number, struct error *err);

/* Move the whole of a case's folder into earlier/, beside it. */
int attempt_retire(const struct run *run, struct error *err);

/* Link a case's profiles beside its sweep too, as OUT/SWEEP.CASE.NODE.prof, unless the one link
 * OUT/SWEEP.prof stands for them all. */
void attempt_link_profiles(const struct run *run);

#endif
