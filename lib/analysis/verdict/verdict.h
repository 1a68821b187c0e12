/* verdict.h: how a run ended, and why. This holds no wording; output/verdict adds that.
 * Frames and their strings belong to the `struct symbols` that it was made with. */
#ifndef RANKWISE_ANALYSIS_VERDICT_VERDICT_H
#define RANKWISE_ANALYSIS_VERDICT_VERDICT_H

#include "analysis/hang/hang.h"
#include "analysis/logs/gdb_log.h"
#include "analysis/profile/finding.h"
#include "analysis/verdict/evidence.h"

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

enum rule {
#define DECIDES(name) RULE_##name,
#define ADDS DECIDES
#include "analysis/verdict/rules.def"
#undef ADDS
#undef DECIDES
    RULE_COUNT
};

/* What one rule found, for its wording. */
struct ruling {
    bool holds;
    const struct ending *ending; /* the rank that it is about, unless it is about those at fault */
    void *detail;                /* anything else, of a type that the rule's header gives */
    void (*release)(void *detail);
};

struct verdict {
    char *run, *folder;
    int32_t ranks; /* in the job; 0 if unknown */

    enum outcome outcome;
    struct rankset at_fault; /* the first to fail, and those that failed alike at the same moment */
    int32_t first_rank;      /* or -1 */
    struct rankset failed_later;
    struct rankset ended_after; /* merely stopped or killed once the fault had happened */
    const struct frame *where;  /* or NULL */
    const char *called;         /* the library's function that `where` is a call of, or NULL */
    const char *message;        /* the first rank's own words on why it ended, or NULL; borrowed */
    enum message_kind message_kind; /* what the catalogue makes of them */
    struct ruling rulings[RULE_COUNT];

    struct stack_groups stacks;  /* those at fault first; an `origin` is an ending, or NULL */
    struct frame_values *values; /* the ranks at fault first */
    size_t value_count;
    struct hang hang; /* who waits for whom; has no groups unless the run was stopped or runs */
    const char *log_name, *log_tail; /* NULL without a log */
    bool needs_log;                  /* nothing else explains the failure */

    struct evidence evidence;
    struct symbols *symbols; /* borrowed */
    struct profile *profile; /* NULL if nothing was recorded */

    /* These are empty until verdict_word, in output/verdict, and are freed with the rest. */
    char *text;     /* "CAUSE (rank 1, halo.c:8)": one line, with no full stop */
    char **details; /* the lines that go below it */
    size_t detail_count;
    struct finding *findings; /* on the failure, then the profile's */
    size_t finding_count, failure_finding_count;
    char **notes; /* why lines or figures are missing */
    size_t note_count;
    char *request_advice; /* the #SBATCH lines to change, or NULL; set as the run is saved */
};

/* Judge the run in FOLDER. LAUNCHER_STATUS is what mpirun or srun returned, or -1 if unknown.
 * Damaged files are left out. The caller destroys the result, and only then closes SYMBOLS. */
struct verdict *verdict_make(const char *folder, struct symbols *symbols, int launcher_status);
/* Judge a job by BACKTRACES alone, which are taken as log_evidence.h says. The result has "" for
 * its `run` and `folder`, and is NULL if they tell of no failure. */
struct verdict *verdict_of_logs(struct backtraces *backtraces);
void verdict_destroy(struct verdict *verdict); /* accepts NULL */

#endif
