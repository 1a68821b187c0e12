/* prepare.h: a run's name, and the files that it has before it starts. */
#ifndef RANKWISE_JOBS_RUNNER_PREPARE_H
#define RANKWISE_JOBS_RUNNER_PREPARE_H

struct error;
struct job;
struct job_status;
struct run;

/* Name a job's run: NAME if that is given, the run that a requeued job began, or a new one. */
int runner_choose_run(const struct job *job, const char *name, struct run *run, struct error *err);

/* Create the folder, with what is known before the job starts. */
int runner_prepare(const struct job *job, struct run *run, const char *script, struct error *err);

/* Write its config and its SCRIPT, or one of our own if that is NULL. */
int runner_write_files(const struct job *job, const char *folder, const char *script,
                       struct error *err);

/* Fill in what never changes: the name, and the time that the run was first asked for. */
void runner_name_status(const struct job *job, struct job_status *status);

#endif
