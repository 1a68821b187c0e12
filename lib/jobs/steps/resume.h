/* resume.h: where a case's steps go on from. Positions count from 0. */
#ifndef RANKWISE_JOBS_STEPS_RESUME_H
#define RANKWISE_JOBS_STEPS_RESUME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct error;
struct job;
struct run;

/* The first COUNT of JOB's steps, in the folder of RUN: a case's, or one that cases share. */
struct step_list {
    const struct job *job;
    size_t count;
    const struct run *run;
};

/* The step's own folder, for the caller to free. */
char *steps_folder(struct step_list steps, size_t position);
uint64_t steps_hash(const struct job *job, size_t position);

/* How many have succeeded, in a row, and are as the config now has them. Unless CHANGE is NULL,
 * their input files must be unchanged too, and *CHANGE names what has changed, if anything has.
 * The caller frees that. */
size_t steps_count_finished(struct step_list steps, char **change);

/* True if the step was cut short, and can go on among its own files. */
bool steps_can_continue(struct step_list steps, size_t position);

/* FROM, or an earlier step if one from there on has changed that step's files. */
size_t steps_clean_start(struct step_list steps, size_t from);

/* Move the steps from FROM on, with the files that they made, into earlier/. One that can continue
 * stays. */
int steps_set_aside(struct step_list steps, size_t from, struct error *err);

#endif
