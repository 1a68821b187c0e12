/* load.h: the site file, the job's file and the command line, as one config that stands alone. */
#ifndef RANKWISE_JOBS_SPEC_LOAD_H
#define RANKWISE_JOBS_SPEC_LOAD_H

#include "common/words.h"

struct config;
struct error;

struct job_sources {
    const char *path;
    const char *site;       /* NULL for the usual places */
    struct words overrides; /* "key=value" */
    struct words after;     /* added to the file's */
};

/* The caller destroys the result. Its keys are all known, and its `out` is absolute. */
struct config *job_load(const struct job_sources *sources, struct error *err);

/* True if the dotted PATH names a setting of a job. */
bool job_is_key(const char *path);
/* Set one, in any spelling, and drop whatever it takes the place of. Owns VALUE. */
void job_set(struct config *config, const char *path, struct config *value);

#endif
