/* evidence.h: all that a run's folder holds about how it ended, before anyone is blamed. */
#ifndef RANKWISE_ANALYSIS_VERDICT_EVIDENCE_H
#define RANKWISE_ANALYSIS_VERDICT_EVIDENCE_H

#include "analysis/hang/hang.h"
#include "analysis/verdict/endings.h"
#include "analysis/verdict/gpu_evidence.h"
#include "analysis/verdict/job_log.h"
#include "analysis/verdict/python_evidence.h"

struct error;
struct profile;

/* Something that could not be read. */
struct gap {
    enum gap_kind { GAP_STALE, GAP_LEFT_OUT, GAP_OTHER } kind;
    char *error;
};

struct evidence {
    const char *folder; /* borrowed, as is `symbols` */
    struct symbols *symbols;
    struct profile *profile; /* or NULL */
    int32_t ranks;           /* in the job; 0 if unknown */
    struct endings endings;
    struct backtraces backtraces;
    struct waits *waits;
    struct gpu_evidence gpu;
    struct python_evidence python;
    struct rankset missing;           /* ranks with no profile; borrowed */
    struct rankset debugged, checked; /* ranks with a log of gdb, and of memcheck */
    struct job_log log;
    const char *log_name; /* or NULL */
    int launcher_status;  /* or -1 */
    bool is_live;         /* its nodes send heartbeats */
    bool is_batch_job;    /* it is run-job's */
    bool is_waiting;      /* run-job has submitted or started it, and no rank has been heard from */
    char *job_cause;      /* of a failure that only run-job knows of, or NULL */
    struct gap *gaps;
    size_t gap_count;

    struct stop_record stop; /* the order to stop that came from outside; its cause is 0 if none */
    const struct ending *first; /* the first rank to fail, unless that order came sooner; or NULL */
};

void evidence_gather(struct evidence *evidence, const char *folder, struct symbols *symbols,
                     int launcher_status);
void evidence_clear(struct evidence *evidence);

/* The text of RANK's log that has that ENDING to its name, for the caller to free. NULL, and a gap,
 * if it cannot be read. */
char *evidence_read_log(struct evidence *evidence, int32_t rank, const char *ending);

#endif
