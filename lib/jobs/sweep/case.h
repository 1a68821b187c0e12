/* case.h: one case of a sweep, in its folder. It is a run, with the sweep's folder as its `out`. */
#ifndef RANKWISE_JOBS_SWEEP_CASE_H
#define RANKWISE_JOBS_SWEEP_CASE_H

#include <stdatomic.h>
#include <stdbool.h>

struct error;
struct job;
struct job_status;

/* What the cases that are prepared together have in common. */
struct preparation {
    const char *sweep_folder;
    bool force;    /* a finished case starts again too */
    bool resuming; /* Slurm has requeued the job that they are in */
    char *pending; /* NULL at first; unlink and free it after the last case */
};

enum case_standing {
    CASE_TO_RUN,
    CASE_FINISHED,
    CASE_TO_JUDGE, /* its program has succeeded, and `results` has changed since */
};

/* Of a case that would be finished but for a change, *CHANGE names the file or the step. The caller
 * frees that. */
enum case_standing case_standing(const struct job *job, const char *folder,
                                 const struct job_status *status, char **change);

/* Take the results of such a case again, and run nothing. */
int case_judge(const struct job *job, const char *sweep_folder, const char *name,
               struct error *err);

/* Leave the case pending, unless another process runs it or has just finished it. One that was cut
 * short goes on in its folder if it can, and one with steps keeps those that are finished.
 * Otherwise it starts clean, with fresh copies of its inputs. */
int case_prepare(const struct job *job, const char *name, struct preparation *preparation,
                 struct error *err);

/* Run the case unless it is over or under way. With no PACKS_SIGNAL it is a task of an array. */
int case_run(const struct job *job, const char *sweep_folder, const char *name,
             const atomic_int *packs_signal, struct job_status *status, struct error *err);

#endif
