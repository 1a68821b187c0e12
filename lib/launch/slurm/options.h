/* options.h: sbatch's options, under every name that it takes for them. In a list of options, each
 * is "--name" or "--name=value". */
#ifndef RANKWISE_LAUNCH_SLURM_OPTIONS_H
#define RANKWISE_LAUNCH_SLURM_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct words;

enum slurm_option_kind {
    SLURM_TAKES_TEXT,
    SLURM_TAKES_COUNT,
    SLURM_TAKES_MEMORY, /* a job has at most one of these */
    SLURM_IS_FLAG,      /* some of these may have a value, after an = */
};

struct slurm_option {
    const char *name;
    enum slurm_option_kind kind;
    char letter;       /* or 0 */
    const char *alias; /* or NULL */
};

extern const struct slurm_option slurm_options[];
extern const size_t slurm_option_count;

/* By its name, its alias or its letter, without dashes. NULL if there is none. */
const struct slurm_option *slurm_option_find(const char *name);

/* The value of the last option NAME in the list, under any of its names; or NULL. */
const char *slurm_option_value(const struct words *options, const char *name);

/* Seconds, from any form that Slurm takes; 0 for no limit, and -1 if TEXT is no time. */
int64_t slurm_parse_time(const char *text);
bool slurm_is_memory_size(const char *text);

/* What the options ask for in words, such as "4 tasks on 2 nodes, for at most 12 hours". The
 * caller frees it. */
char *slurm_describe(const struct words *options);

#endif
