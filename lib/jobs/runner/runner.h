/* runner.h: see one job through in its folder. The job runner starts the job's script, passes
 * signals on, records each change of state, and has an unfinished job run again. */
#ifndef RANKWISE_JOBS_RUNNER_RUNNER_H
#define RANKWISE_JOBS_RUNNER_RUNNER_H

#include "rundir/folder/run.h"
#include "rundir/status/status.h"

struct error;
struct job;

struct assignment {
    struct run run;
    const char *script;    /* its text, or NULL to have one written */
    bool is_batch_job;     /* the Slurm job that we are in is this job and nothing else */
    bool is_case;          /* of a sweep; its output then goes to job.log, and not to ours */
    const char *stop_file; /* for a packed case: the signal's number appears here */
};

/* Name a job's run: NAME if that is given, the run that a requeued job began, or a new one. */
int runner_choose_run(const struct job *job, const char *name, struct run *run, struct error *err);

/* Create the folder, with what is known before the job starts. */
int runner_prepare(const struct job *job, struct run *run, const char *script, struct error *err);

/* Run the job to its end, or until it is requeued. The caller holds the claim on the run. */
int runner_run(const struct job *job, struct assignment *assignment, struct job_status *status,
               struct error *err);

/* Claim the run and keep the job. Returns the exit status to pass on, or -1. */
int runner_claim_and_run(const struct job *job, struct assignment *assignment, struct error *err);

/* Fill in what never changes: the name, and the time that the run was first asked for. */
void runner_name_status(const struct job *job, struct job_status *status);

#endif
