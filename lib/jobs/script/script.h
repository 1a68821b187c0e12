/* script.h: batch scripts that people can read, and submit by hand. Each holds its own config, so
 * editing the file changes nothing that is already queued. The caller frees each result. */
#ifndef RANKWISE_JOBS_SCRIPT_SCRIPT_H
#define RANKWISE_JOBS_SCRIPT_SCRIPT_H

#include "common/words.h"

struct config;
struct error;
struct job;
struct job_arrays;
struct sweep;

/* The script takes the run's name as an argument, or makes one up. */
char *script_for_job(const struct job *job, const struct words *options, struct error *err);

/* All of a sweep's remaining cases in one allocation. */
char *script_for_pack(const struct sweep *sweep, const struct words *options, size_t at_once,
                      struct error *err);

/* The script takes an array's cases as an argument. With several arrays, and no argument, it
 * submits itself once for each. */
char *script_for_arrays(const struct sweep *sweep, const struct job_arrays *arrays,
                        struct error *err);

char *script_config_text(const struct config *config, struct error *err);

#endif
