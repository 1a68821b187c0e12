/* inputs.h: the files that a case's result came from, so that it is made again when one of
 * them changes. */
#ifndef RANKWISE_JOBS_RUNNER_INPUTS_H
#define RANKWISE_JOBS_RUNNER_INPUTS_H

struct error;
struct job;
struct run;
struct words;

/* List them, once the case has succeeded: its program, what it staged, the files that its config
 * names, and those of the user's that its profile shows it to have read or run. Those that
 * it turned out to write are added to OUTPUTS instead, unless that is NULL. */
int inputs_record(const struct job *job, const struct run *run, struct words *outputs,
                  struct error *err);

/* Take PATHS off the list in FOLDER. */
int inputs_forget(const char *folder, const struct words *paths, struct error *err);

/* One that has changed since, for the caller to free; or NULL. A file that is gone has not changed.
 * A process looks at each file only once. */
char *inputs_find_change(const struct job *job, const char *folder);

#endif
