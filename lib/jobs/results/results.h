/* results.h: a case's results, which are taken once its program has succeeded, and kept in its
 * folder as results.json:
 *
 *     {"version": 1, "rules": HASH, "passed": true, "redo_from": STEP or null,
 *      "values": {NAME: NUMBER, TEXT or null}, "sources": {NAME: HASH}}
 *
 * "rules" changes with anything in `results`, and a source with where that value is found. */
#ifndef RANKWISE_JOBS_RESULTS_RESULTS_H
#define RANKWISE_JOBS_RESULTS_RESULTS_H

#include <jansson.h>
#include <stdbool.h>

struct error;
struct job;
struct job_status;

/* Refuse a mistake in JOB's `results`, with its line. */
int results_check(const struct job *job, struct error *err);

/* Take them from FOLDER and store them. STATUS becomes ok, or failed with a cause. A value that is
 * stored already, by the same rule, is not taken again. */
int results_judge(const struct job *job, const char *folder, struct job_status *status,
                  struct error *err);

enum results_state {
    RESULTS_NOT_TAKEN, /* the case has not come that far */
    RESULTS_PASSED,
    RESULTS_FAILED,
    RESULTS_OUTDATED, /* the program succeeded, and `results` has changed since */
};

enum results_state results_state(const struct job *job, const char *folder,
                                 const struct job_status *status);

/* For failed results, the position of the first step that one of them names; otherwise 0. */
size_t results_step_to_redo(const struct job *job, const char *folder);

/* The object of values, for the caller to release; NULL if there is none. */
json_t *results_read_values(const char *folder);

#endif
