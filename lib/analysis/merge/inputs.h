/* inputs.h: the runs that a user named, whether saved ranks or TinyProfiler's text. */
#ifndef RANKWISE_ANALYSIS_MERGE_INPUTS_H
#define RANKWISE_ANALYSIS_MERGE_INPUTS_H

#include "analysis/profile/profile.h"

/* Exactly one is set. */
struct input {
    const struct run_files *run;
    struct profile **import;
};

/* A zeroed struct is empty. Saved runs come first, oldest first; then imports, as they were added.
 */
struct inputs {
    struct run_list runs;
    struct profile **imports;
    size_t import_count;
};

int inputs_add(struct inputs *inputs, char *const *paths, size_t count, struct error *err);
void inputs_clear(struct inputs *inputs);

size_t inputs_count(const struct inputs *inputs);
struct input inputs_at(const struct inputs *inputs, size_t index);

/* The run called NAME. With NULL, the newest saved run, or else the last import. */
int inputs_choose(const struct inputs *inputs, const char *name, struct input *chosen,
                  struct error *err);

struct load_options {
    char **binaries; /* more files to look in for names and lines */
    size_t binary_count;
    bool line_costs;
};

/* INPUT's profile, for the caller to destroy. An import can be taken once. The names that were
 * looked up are stored in the run's folder, if it can be written, for after a rebuild. */
struct profile *inputs_load(struct input input, const struct load_options *options,
                            struct error *err);

#endif
