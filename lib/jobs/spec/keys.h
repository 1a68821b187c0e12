/* keys.h: the keys of a job's file, and the ways in which they may be spelt. */
#ifndef RANKWISE_JOBS_SPEC_KEYS_H
#define RANKWISE_JOBS_SPEC_KEYS_H

#include <stdbool.h>

struct config;
struct error;

/* The dotted PATH in its usual spelling, for the caller to free. */
char *keys_respell(const char *path);
/* True if the keys under PATH stand for a command's options, as those of `slurm` do. */
bool keys_hold_options(const char *path);

/* True if the dotted PATH names a setting of a job. */
bool keys_include(const char *path);
/* Set one, in any spelling, and drop whatever it takes the place of. Owns VALUE. */
void keys_set(struct config *config, const char *path, struct config *value);
/* A job that asks for memory one way is not in conflict with a site that asks another way. */
void keys_drop_memory_options(struct config *config);

/* Refuse a key that a job, or one of its steps, does not have. */
int keys_check(const struct config *config, struct error *err);
int keys_check_step(const struct config *step, struct error *err);

#endif
