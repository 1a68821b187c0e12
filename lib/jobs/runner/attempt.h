/* attempt.h: what one attempt leaves in a run's folder, which is kept when the job runs again. */
#ifndef RANKWISE_JOBS_RUNNER_ATTEMPT_H
#define RANKWISE_JOBS_RUNNER_ATTEMPT_H

struct config;
struct error;
struct run;

/* Name the run NAME in OUT, or a new one if NAME is NULL. It is shared if CONFIG says so. */
int attempt_name_run(struct run *run, const struct config *config, const char *out,
                     const char *name, struct error *err);
/* The folder that the run's is in. The caller frees it. */
char *attempt_parent_folder(const struct run *run);
/* As record_claim. */
int attempt_claim(const struct run *run);

/* Move the profiles, stacks and reports of attempt NUMBER, unless that is 0, into attempt-NUMBER/.
 * The log, and the program's own files, stay where they are. */
int attempt_set_aside(const struct run *run, int number, struct error *err);

/* The next free name for the run in earlier/, beside it. The caller frees it. */
char *attempt_earlier_folder(const struct run *run);
/* Move the whole of a case's folder there. */
int attempt_retire(const struct run *run, struct error *err);

/* Link a case's profiles beside its sweep too, as OUT/SWEEP.CASE.NODE.prof, unless the one link
 * OUT/SWEEP.prof stands for them all. */
void attempt_link_profiles(const struct run *run);

/* Remove the links beside the run to its profiles. */
void attempt_unlink_profiles(const struct run *run);

#endif
