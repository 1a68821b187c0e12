/* endings.h: how each rank ended, or where it is now, from its profile and its Backtrace. */
#ifndef RANKWISE_ANALYSIS_VERDICT_ENDINGS_H
#define RANKWISE_ANALYSIS_VERDICT_ENDINGS_H

#include "analysis/logs/backtraces.h"
#include "analysis/verdict/printed.h"
#include "rundir/records/records.h"

struct ending {
    int32_t rank, pid;
    uint32_t flags, state; /* as in a rank_record; without a profile, 0 and RANK_RUNNING */
    int32_t status;
    int64_t unix_ns;         /* of its end, or of the last save */
    struct stop_record stop; /* its cause is 0 if nobody told it to stop */
    int64_t trapped_unix_ns; /* when a debugger caught its fault, which delays all else; or 0 */
    int32_t warning;         /* a signal such as SIGUSR1 that it was sent and lived through, or 0 */
    int64_t start_unix_ns;
    const struct backtrace *backtrace;

    /* The rest is filled in only for a rank that did not end well. */
    const char *host, *program; /* they belong to `symbols` */
    char *zones;
    uint16_t call; /* the MPI call in progress, or 0 */
    uint64_t memory_bytes;
    const struct stack *stack; /* the last one known, or NULL */
    bool stack_is_exit;        /* it ended the process there */
    double stack_age_s;
    struct printed printed; /* empty for most ranks of a large job that were only stopped */
    struct argument_record *arguments; /* of the MPI call that it failed in */
    size_t argument_count;
    struct thrown *thrown; /* or NULL */
};

/* Set `symbols`, and zero the rest. */
struct endings {
    struct symbols *symbols;
    struct ending *items;
    size_t count;
    struct stack_groups stacks;
    size_t
        heard[2]; /* how many have their `printed`: of those that were told to stop, and the rest */
    const char *program; /* of some rank that did not end well, or NULL */
};

#define EACH_ENDING(endings, item)                                                                 \
    for (struct ending *item = (endings)->items;                                                   \
         item && item < (endings)->items + (endings)->count; item++)

void endings_add(struct endings *endings, const struct view *view);
/* After the last add: give each rank its Backtrace, add those that have no profile, and sort. */
void endings_finish(struct endings *endings, const struct backtraces *backtraces);
void endings_clear(struct endings *endings);
const struct ending *endings_find(const struct endings *endings, int32_t rank); /* or NULL */

/* It exited with 0, and through MPI_Finalize if it began MPI. */
bool ending_is_clean(const struct ending *ending);
/* Nothing tells of its end: it was last saved while it ran. */
bool ending_is_unknown(const struct ending *ending);
/* It wrote a Backtrace, and not merely because it was asked to stop. */
bool ending_has_crashed(const struct ending *ending);
/* It ended by a call such as exit, abort or MPI_Abort, and not by a fault or from outside. */
bool ending_gave_up(const struct ending *ending);
/* It ended by returning from main, which leaves no frame of its own on the stack. */
bool ending_returned(const struct ending *ending);
/* Its Backtrace's stack, else the last one known, else NULL. */
const struct stack *ending_stack(const struct ending *ending);

#endif
