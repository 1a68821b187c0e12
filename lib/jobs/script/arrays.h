/* arrays.h: a sweep's cases as job arrays. All tasks of an array ask for the same, and a site
 * limits its size, so a sweep may take several. */
#ifndef RANKWISE_JOBS_SCRIPT_ARRAYS_H
#define RANKWISE_JOBS_SCRIPT_ARRAYS_H

#include "common/rankset.h"
#include "common/words.h"

struct config;
struct error;
struct job;
struct sweep;

struct job_array {
    struct words options;
    struct rankset cases; /* task N runs the Nth */
    int64_t tasks;
};

/* Start from a zeroed struct, with the limit set. */
struct job_arrays {
    struct job_array *items;
    size_t count;
    int64_t limit;
    bool chained;        /* each waits for the one before, to keep to `at_once` */
    struct config *open; /* for each set of options, the array that is being filled */
};

int arrays_add_case(struct job_arrays *arrays, const struct sweep *sweep, const struct job *job,
                    size_t index, struct error *err);
/* Add each one's --array. */
void arrays_close(struct job_arrays *arrays, const struct sweep *sweep);
void arrays_clear(struct job_arrays *arrays);

#endif
