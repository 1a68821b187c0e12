/* shared.h: the steps that cases share. The first N of them run once, in a folder of their own,
 * SWEEP/shared/STEP-HASH, and each case that needs them takes a copy of that. */
#ifndef RANKWISE_JOBS_STEPS_SHARED_H
#define RANKWISE_JOBS_STEPS_SHARED_H

#include "jobs/steps/resume.h"

/* Name the folder of JOB's first COUNT steps. SWEEP is the sweep's folder. */
int shared_name(const struct job *job, size_t count, const char *sweep, struct run *run,
                struct error *err);

/* True if one of STEPS has failed. It is not tried again until the sweep is. */
bool shared_has_failed(struct step_list steps);

/* Move to earlier/ those of JOB's that failed or are out of date; with FORCE, all of them. */
int shared_prepare(const struct job *job, const char *sweep, bool force, struct error *err);

/* Copy the steps' folders to FOLDER, and WITH_FILES also all that the steps made. */
int shared_copy(const struct run *shared, const char *folder, bool with_files, struct error *err);

#endif
