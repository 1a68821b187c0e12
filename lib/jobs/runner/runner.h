/* runner.h: see one job through in its folder. The job runner starts the job's script, passes
 * signals on, records each change of state, and has an unfinished job run again. */
#ifndef RANKWISE_JOBS_RUNNER_RUNNER_H
#define RANKWISE_JOBS_RUNNER_RUNNER_H

#include "rundir/folder/run.h"
#include "rundir/status/status.h"

#include <stdatomic.h>

struct error;
struct job;
struct runner;

struct assignment {
    struct run run;
    const char *script; /* its text, or NULL to have one written */
    bool is_batch_job;  /* the Slurm job that we are in is this job and nothing else */
    bool is_case;       /* of a sweep; its output then goes to job.log, and not to ours */
    /* For a packed case: the last signal that the pack has had. It is negative unless it is known
     * to have missed the cases. */
    const atomic_int *packs_signal;
    struct runner *parent; /* for a step: its case's, which decides whether to run again */
    /* One attempt, in place of runner_launch; or NULL. */
    int (*launch)(struct runner *runner, struct error *err);
};

struct runner {
    const struct job *job;
    const struct assignment *assignment;
    struct job_status *status;
    int log;    /* or -1, to share our own output */
    int ending; /* the signal that ends the job, once it has come */
    bool warned;
    int packs_signal;
};

/* Run the job to its end, or until it is requeued. The caller holds the claim on the run. */
int runner_run(const struct job *job, struct assignment *assignment, struct job_status *status,
               struct error *err);

/* Claim the run and see it through. Returns the exit status to pass on, or -1. */
int runner_claim_and_run(const struct job *job, struct assignment *assignment, struct error *err);

/* For an assignment's `launch`. */

/* Run the job's script, and set its status to how that ended. The caller's caller saves it. */
int runner_launch(struct runner *runner, struct error *err);
/* True, with the status set, if a signal has come after which nothing more should start. */
bool runner_must_stop(struct runner *runner);
void runner_remark(const struct runner *runner, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
