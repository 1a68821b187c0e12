/* launch_options.h: `profile` and `debug`, whose keys are the options of profile-ranks and
 * debug-ranks, taken from those commands' own tables. */
#ifndef RANKWISE_JOBS_SPEC_LAUNCH_OPTIONS_H
#define RANKWISE_JOBS_SPEC_LAUNCH_OPTIONS_H

#include <stdint.h>

struct argp_option;
struct config;
struct error;
struct job;
struct words;

void launch_add_keys(struct words *keys);

/* Enough ranks for the highest one that is to be debugged. */
int64_t launch_least_ranks(const struct config *config);

/* Fill in job->launch. The values are checked later, by the command itself. */
int launch_read_options(struct job *job, struct error *err);

/* The node that a MESSAGE from that command is about. */
const struct config *launch_find_cause(const struct config *config, const char *message);

/* "profile" if PROGRAM is profile-ranks, "debug" if it is debug-ranks, and otherwise NULL. */
const char *launch_group_of(const char *program);

/* The option with this name or letter, if it is a key of those groups. Otherwise NULL. */
const struct argp_option *launch_find_option(const char *name);

#endif
