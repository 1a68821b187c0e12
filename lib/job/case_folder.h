/* case_folder.h: making a case's folder ready for it to run in. */
#ifndef RANKWISE_JOB_CASE_FOLDER_H
#define RANKWISE_JOB_CASE_FOLDER_H

#include <stdbool.h>

struct error;
struct job;
struct run;

/* A case is a run, with the sweep's folder as its `out`. */
int case_folder_name_run(const char *sweep_folder, const char *name, struct run *run,
                         struct error *err);

/* Leave the case pending. One that was cut short goes on in its folder if it knows how, or if Slurm
 * is RESUMING it. Otherwise it starts clean, with fresh copies of its inputs.
 *
 * For many cases, pass the same PENDING, at first pointing to NULL; then unlink and free it. */
int case_folder_prepare(const struct job *job, const struct run *run, bool resuming, char **pending,
                        struct error *err);

#endif
