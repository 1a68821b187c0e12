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
    const char *typed;      /* the command that asks for the job, or NULL */
};

/* The caller destroys the result. Its keys are all known, and its `out` is absolute. */
struct config *job_load(const struct job_sources *sources, struct error *err);

/* True if it has `sweep`, `steps`, `results` or `repeat`, and so runs as one case or more. */
bool job_is_study(const struct config *config);

#endif
