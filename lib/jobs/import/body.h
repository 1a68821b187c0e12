/* body.h: the commands of a batch script, as the keys of a job. */
#ifndef RANKWISE_JOBS_IMPORT_BODY_H
#define RANKWISE_JOBS_IMPORT_BODY_H

#include <stdint.h>

struct config;
struct words;

/* Add to JOB its `command` or its `steps`, and what those need. TASKS is what a launch gets that
 * does not say. What the user should know goes in NOTES. Returns -1 if there is nothing to run. */
int body_import(struct config *job, const char *script, int64_t tasks, struct words *notes);

#endif
