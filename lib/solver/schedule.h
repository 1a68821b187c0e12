/* schedule.h: when plotfiles or checkpoints are due, and what they are called. */
#ifndef RANKWISE_SOLVER_SCHEDULE_H
#define RANKWISE_SOLVER_SCHEDULE_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct error;

struct schedule {
    char prefix[PATH_MAX];
    int64_t interval; /* none are due unless it is positive */
};

bool schedule_is_due(const struct schedule *schedule, int64_t step);
/* From STEP to the next one that is due, or INT64_MAX. */
int64_t schedule_steps_to_next(const struct schedule *schedule, int64_t step);

/* The caller frees it. */
char *schedule_name(const struct schedule *schedule, int64_t step, const char *suffix);
/* The file of the highest step, or an empty PATH if there is none. */
void schedule_find_latest(const struct schedule *schedule, const char *suffix, char path[PATH_MAX]);

/* Create the folder that the files go in, and check that it can be written. */
int schedule_make_folder(const struct schedule *schedule, struct error *err);

/* Remove the hidden halves of the schedule's files that killed runs left. Another run may be
 * writing there, on any node, so only those that have not changed for an hour go. */
void schedule_remove_abandoned(const struct schedule *schedule);

#endif
