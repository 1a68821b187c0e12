/* job.h: a program to run, or several steps, as its config describes it. */
#ifndef RANKWISE_JOBS_SPEC_JOB_H
#define RANKWISE_JOBS_SPEC_JOB_H

#include "common/words.h"

#include <stdint.h>

struct config;
struct error;

struct job {
    struct config *config;
    const char *name, *out, *submitted_from;
    const char *directory; /* to run in, if the config chose one */
    struct words command;
    struct words env; /* NAME=VALUE */
    struct words modules, setup, stage, after;
    const char *input;         /* the file for its stdin, or NULL */
    struct words templates;    /* the files to fill in */
    struct words filled;       /* where each goes, in the work folder */
    struct words result_files; /* that `results` names, so that the program writes them */
    struct words launch;       /* profile-ranks or debug-ranks, and its options other than -n */
    int64_t ranks, threads, cpus_per_rank;
    int64_t tasks; /* of `cpus_per_rank` each, that hold it; its ranks, unless it has steps */
    int signal;    /* sent before the time limit, or 0 */
    int64_t signal_before_s;
    int64_t requeue;             /* times, at most */
    bool unfinished_status[256]; /* the exit statuses that mean "run me again" */
    bool is_case;
    bool keep_finished; /* even when its inputs have changed */
    bool share;         /* others may read its folder */
    const char *step;   /* its name, if it is a step */
    struct job **steps; /* in order; the job then has no command */
    size_t step_count;
    size_t shared_steps; /* so many of the first are run once for all cases that agree on them */
};

/* Takes ownership of CONFIG, which came from job_load or sweep_case, even on failure. */
struct job *job_create(struct config *config, struct error *err);
/* The same, without reading its steps. */
struct job *job_create_single(struct config *config, struct error *err);
void job_destroy(struct job *job); /* accepts NULL */

/* A map of the case's values, with `ranks` and `threads`. The caller destroys it. */
struct config *job_values(const struct job *job);

/* How many launches run side by side in the job that we are in, as a pack's cases do. */
#define JOB_LAUNCHES_VARIABLE "RANKWISE_LAUNCHES"
int job_launches(void);

/* True if the program runs in a folder of its own, the run's work/. */
bool job_has_work_folder(const struct job *job);
/* True if, run again in the same folder, the program goes on from where it stopped. */
bool job_can_continue(const struct job *job);

/* PATH as seen from where the job was submitted. The caller frees it. */
char *job_path(const struct job *job, const char *path);
/* The part of a command's WORD that could be a path: all, or what follows an =, less any "./". */
const char *job_path_in_word(const char *word);

/* Up to MOST characters of TEXT, with _ for each that a run's name cannot hold. Caller frees. */
char *job_safe_text(const char *text, size_t most);
/* The same for a job's NAME. Where that would lose letters, a hash keeps two names apart. */
char *job_folder_name(const char *name);

#endif
