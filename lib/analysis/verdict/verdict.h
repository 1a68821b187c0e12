/* verdict.h: how a run ended, and why. The text, summary.json and the HTML page are views of this.
 * Frames and their strings belong to the `struct symbols` that it was made with. */
#ifndef RANKWISE_ANALYSIS_VERDICT_VERDICT_H
#define RANKWISE_ANALYSIS_VERDICT_VERDICT_H

#include "analysis/hang/hang.h"
#include "analysis/logs/gdb_log.h"

struct profile;

enum outcome {
    OUTCOME_OK,
    OUTCOME_FAILED,  /* a rank exited with an error, or the job never started */
    OUTCOME_CRASHED, /* a signal of its own making, an abort, or a fatal MPI error */
    OUTCOME_HUNG,
    OUTCOME_TIMEOUT,
    OUTCOME_KILLED, /* from outside: a cancel, Ctrl-C, or for want of memory */
    OUTCOME_RUNNING,
};

const char *outcome_name(enum outcome outcome);

/* What a debugger saw in one rank's innermost frame of the user's own code. */
struct frame_values {
    int32_t rank;
    char *place; /* "update_halo at halo.c:88" */
    char *log;   /* the name of the file that has the rest */
    struct variable *variables;
    size_t count;
};

struct verdict_finding {
    const char *kind; /* "memcheck", "missing_ranks", or one of the profile's */
    char *text;       /* with what to try */
};

struct verdict {
    char *run, *folder;
    int32_t ranks; /* in the job; 0 if unknown */

    enum outcome outcome;
    char *text;              /* one sentence, with no capital or full stop */
    bool stopped_early;      /* by itself, at a checkpoint; the outcome is ok */
    struct rankset at_fault; /* the first to fail, and those that failed alike at the same moment */
    int32_t first_rank;      /* or -1 */
    struct rankset failed_later;
    const struct frame *where;  /* or NULL; frame_print_source gives its lines */
    struct frame stated;        /* what `where` points to if it comes from the log */
    struct rankset ended_after; /* merely stopped or killed once the fault had happened */

    struct stack_groups stacks;  /* those at fault first */
    struct frame_values *values; /* the ranks at fault first */
    size_t value_count;
    struct hang hang; /* who waits for whom; has no groups unless the run was stopped or runs */

    struct verdict_finding *findings; /* on the failure, then the profile's */
    size_t finding_count, failure_finding_count;
    char **notes; /* why lines or figures are missing */
    size_t note_count;
    char *log_name, *log_tail; /* NULL without a log */
    bool needs_log;            /* nothing else explains the failure */

    struct symbols *symbols; /* borrowed */
    struct profile *profile; /* NULL if nothing was recorded */
};

/* Judge the run in FOLDER. LAUNCHER_STATUS is what mpirun or srun returned, or -1 if unknown.
 * Damaged files become notes. The caller destroys the result, and only then closes SYMBOLS. */
struct verdict *verdict_make(const char *folder, struct symbols *symbols, int launcher_status);
void verdict_destroy(struct verdict *verdict); /* accepts NULL */

/* The sentence, and for a run that went wrong the source, values, stacks and the end of the log. */
void verdict_print(FILE *out, const struct verdict *verdict);
json_t *verdict_json(const struct verdict *verdict);

#endif
