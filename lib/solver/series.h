/* series.h: files that are written every so many steps, and named after the step. */
#ifndef RANKWISE_SOLVER_SERIES_H
#define RANKWISE_SOLVER_SERIES_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct error;

struct series {
    char prefix[PATH_MAX];
    int64_t interval; /* none are due unless it is positive */
};

bool series_is_due(const struct series *series, int64_t step);
/* From STEP to the next one that is due, or INT64_MAX. */
int64_t series_steps_to_next(const struct series *series, int64_t step);

/* The caller frees it. */
char *series_name(const struct series *series, int64_t step, const char *suffix);
/* The file of the highest step, or an empty PATH if there is none. */
void series_find_latest(const struct series *series, const char *suffix, char path[PATH_MAX]);

/* Create the folder that the files go in, and check that it can be written. */
int series_make_folder(const struct series *series, struct error *err);

/* Remove the hidden halves of the series' files that killed runs left. Another run may be writing
 * there, on any node, so only those that have not changed for an hour go. */
void series_remove_abandoned(const struct series *series);

#endif
