/* job_log.h: what the end of a job's output says about how the job ended. */
#ifndef RANKWISE_ANALYSIS_VERDICT_JOB_LOG_H
#define RANKWISE_ANALYSIS_VERDICT_JOB_LOG_H

#include "analysis/logs/last_words.h"
#include "launch/slurm/messages.h"

/* collect-job may write to the log that it later reads. What lies from a line that starts with the
 * first to one that starts with the second is its own, and is passed over. */
#define VERDICT_FIRST_LINE "Rankwise: run "
#define VERDICT_LAST_LINE "Saved in "

/* The strings are NULL, and the rest is zero, for what the log does not say. */
struct job_log {
    char *tail;           /* its last lines, without control characters */
    char *end;            /* many more of them */
    const char *program;  /* borrowed */
    enum slurm_stop stop; /* why Slurm ended the job */
    bool out_of_memory;
    int fatal_signal; /* that mpirun says one of its processes died of */

    /* These are empty until job_log_find_words. The last two are borrowed from the first. */
    struct last_words words;
    const char *error_message; /* unless the words are merely the last line */
    struct stated_place place;
};

/* Slurm ended every rank alike, so none of them is to blame for dying. */
static inline bool job_log_says_stopped(const struct job_log *log)
{
    return log->stop && log->stop != SLURM_NODE_FAILURE;
}

/* False, with LOG untouched, if PATH cannot be read or is empty. PROGRAM, the path of the one
 * that failed, may be NULL. */
bool job_log_read(struct job_log *log, const char *path, const char *program);
/* The same for the plain lines of TEXT, which is changed. */
void job_log_parse(struct job_log *log, char *text, const char *program);
/* Find what RANK, or with -1 any, ended with. It takes some milliseconds, which a run that ended
 * well should not pay. */
void job_log_find_words(struct job_log *log, int32_t rank);
void job_log_clear(struct job_log *log);

#endif
