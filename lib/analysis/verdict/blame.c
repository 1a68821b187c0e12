/* Whose doing the end of a run was. One failure brings down every rank, so the first one counts. */
#include "analysis/verdict/evidence.h"

#include "common/memory.h"
#include "common/signal_name.h"

#include <signal.h>
#include <stdlib.h>

enum { EXIT_CHECKPOINTED = 75 };

/* Ranks that fail alike within this time of the first share the fault. */
static const int64_t together_ns = 40000000;
/* An order to stop can be noted a little after a rank has died of it. */
static const int64_t stop_lag_ns = 200000000;
/* A failure inside MPI is often the echo of a peer's death, and can be noted sooner. */
static const int64_t echo_ns = 500000000;
/* For how long a running job's ranks must have waited to count as stuck. */
static const double stuck_s = 2;

static bool asks_to_stop(int signal)
{
    return signal == SIGTERM || signal == SIGINT || signal == SIGHUP || signal == SIGQUIT ||
           signal == SIGXCPU;
}

/* A damaged record's time is brought to where sums of times cannot overflow. */
static int64_t plausible(int64_t unix_ns)
{
    return unix_ns > 0 && unix_ns < INT64_MAX / 2 ? unix_ns : 0;
}

static int64_t time_of(const struct ending *ending)
{
    if (ending->trapped_unix_ns)
        return plausible(ending->trapped_unix_ns);
    bool stamped = ending->backtrace && ending->backtrace->unix_ns;
    return plausible(stamped ? ending->backtrace->unix_ns : ending->unix_ns);
}

static enum fault fault_of_signal(const struct ending *ending)
{
    int signal = ending->status;
    /* With no supervisor, nothing tells the launcher's signal from anyone else's. */
    if (asks_to_stop(signal) && !(ending->flags & RANK_SUPERVISED))
        return FAULT_NONE;
    if (ending->stop.signal == signal && signal != SIGKILL)
        return FAULT_NONE;
    bool from_outside =
        signal == SIGKILL || signal == SIGUSR1 || signal == SIGUSR2 || asks_to_stop(signal);
    return from_outside ? FAULT_KILLED : FAULT_CRASH;
}

/* This is no order that came to the whole job: the rank alone was killed, with its supervisor or
 * from its debugger. */
static bool is_own_end(const struct stop_record *stop)
{
    return stop->cause == STOP_DEBUGGER || (stop->cause == STOP_SIGNAL && stop->signal == SIGKILL);
}

enum fault fault_of(const struct ending *ending)
{
    const struct stop_record *stop = &ending->stop;
    bool was_stopped = stop->cause && !is_own_end(stop) && stop->unix_ns <= time_of(ending);
    bool saw_it_through = ending->state == RANK_EXITED && ending->flags & RANK_MPI_FINISHED;
    if (ending_is_clean(ending) ||
        (was_stopped &&
         !(stop->cause == STOP_OTHER_RANK && (saw_it_through || ending_has_crashed(ending)))))
        return FAULT_NONE;
    if (ending_has_crashed(ending))
        return FAULT_CRASH;
    if (is_own_end(stop))
        return FAULT_KILLED;
    if (ending->state == RANK_SIGNALLED)
        return fault_of_signal(ending);
    if (ending->state != RANK_EXITED || ending->backtrace)
        return FAULT_NONE;
    return ending->status ? FAULT_EXIT : FAULT_NO_FINALIZE;
}

static int64_t order_of(const struct ending *ending)
{
    const struct backtrace *crash = ending_has_crashed(ending) ? ending->backtrace : NULL;
    bool in_mpi = crash ? crash->kind == CRASH_MPI_ERROR ||
                              (crash->mpi_call && crash->kind != CRASH_MPI_ABORT)
                        : ending->state == RANK_EXITED && ending->call;
    return time_of(ending) + (in_mpi ? echo_ns : 0);
}

static const struct ending *find_first_fault(const struct endings *endings)
{
    const struct ending *first = NULL;
    for (const struct ending *end = endings->items; end < endings->items + endings->count; end++)
        if (fault_of(end) && (!first || order_of(end) < order_of(first)))
            first = end;
    return first;
}

/* The order to stop that ENDING got from outside the job, with a cause of 0 for none. */
static struct stop_record stop_of(const struct ending *ending)
{
    struct stop_record stop = ending->stop;
    stop.unix_ns = plausible(stop.unix_ns);
    if (stop.cause == STOP_OTHER_RANK || is_own_end(&stop))
        return (struct stop_record){0};
    if (stop.cause || fault_of(ending))
        return stop;
    if (ending->backtrace && !ending_has_crashed(ending))
        return (struct stop_record){STOP_SIGNAL, ending->backtrace->signal, time_of(ending)};
    if (ending->state == RANK_SIGNALLED)
        return (struct stop_record){STOP_SIGNAL, ending->status, time_of(ending)};
    return stop;
}

/* The earliest order, with the most telling cause that any rank was given. */
static struct stop_record find_stop(const struct endings *endings)
{
    struct stop_record first = {0};
    uint32_t cause = 0;
    for (size_t i = 0; i < endings->count; i++) {
        struct stop_record stop = stop_of(&endings->items[i]);
        if (stop.cause && (!first.cause || stop.unix_ns < first.unix_ns))
            first = stop;
        if (stop.cause > cause && stop.cause <= STOP_WATCHDOG)
            cause = stop.cause;
    }
    first.cause = cause;
    return first;
}

static bool same_place(const struct ending *a, const struct ending *b)
{
    const struct frame *here = ending_stack(a) ? stack_where(ending_stack(a)) : NULL;
    const struct frame *there = ending_stack(b) ? stack_where(ending_stack(b)) : NULL;
    if (!here || !there)
        return here == there;
    return here->line ? here->file == there->file && here->line == there->line
                      : here->module == there->module && here->address == there->address;
}

static bool shares_fault(const struct ending *ending, const struct ending *first)
{
    /* After MPI_Finalize, no rank's failure can be the result of another's. */
    bool independent = ending->flags & first->flags & RANK_MPI_FINISHED;
    enum fault fault = fault_of(ending);
    return fault == fault_of(first) && (fault == FAULT_KILLED || same_place(ending, first)) &&
           (independent || time_of(ending) - time_of(first) <= together_ns);
}

static void blame_first(struct verdict *verdict, const struct evidence *evidence,
                        const struct ending *first)
{
    static const enum outcome outcomes[] = {[FAULT_CRASH] = OUTCOME_CRASHED,
                                            [FAULT_KILLED] = OUTCOME_KILLED,
                                            [FAULT_EXIT] = OUTCOME_FAILED,
                                            [FAULT_NO_FINALIZE] = OUTCOME_FAILED};
    const struct endings *endings = &evidence->endings;
    for (const struct ending *end = endings->items; end < endings->items + endings->count; end++) {
        if (end->rank < 0 || ending_is_clean(end))
            continue;
        /* Open MPI 5 has the ranks that hear of a death exit, from inside whatever they call. */
        bool ended_by_mpi = fault_of(end) == FAULT_EXIT && end->call;
        rankset_add(shares_fault(end, first)         ? &verdict->at_fault
                    : fault_of(end) && !ended_by_mpi ? &verdict->failed_later
                                                     : &verdict->ended_after,
                    end->rank);
    }
    verdict->first_rank = first->rank;
    verdict->outcome = outcomes[fault_of(first)];
    verdict->text = fault_sentence(verdict, evidence, first);
}

/* The sentence is LEAD, which is taken, and then who waits for whom. */
static void blame_waits(struct verdict *verdict, const struct evidence *evidence,
                        enum outcome outcome, char *lead)
{
    struct hang *hang = &verdict->hang;
    verdict->outcome = outcome;
    verdict->text = lead;
    if (!verdict->profile)
        return;
    hang_diagnose(hang, evidence->waits);
    if (outcome == OUTCOME_RUNNING && hang->seconds >= stuck_s && hang->kind != HANG_NONE &&
        hang->kind != HANG_STRAGGLER && hang->kind != HANG_INSIDE)
        verdict->outcome = OUTCOME_HUNG;
    verdict->text = xasprintf("%s: %s", lead, hang->text);
    free(lead);
    if (outcome == OUTCOME_RUNNING && hang->seconds < stuck_s)
        return;
    rankset_add_all(&verdict->at_fault, &hang->at_fault);
    verdict->first_rank = rankset_next(&verdict->at_fault, -1);
    verdict->where = hang->where;
}

static void blame_stop(struct verdict *verdict, const struct evidence *evidence,
                       struct stop_record stop)
{
    const struct job_log *log = &evidence->log;
    if (stop.cause == STOP_WATCHDOG)
        blame_waits(verdict, evidence, OUTCOME_HUNG, xstrdup("the job hung, and was ended"));
    else if (stop.cause == STOP_TIME_LIMIT || stop.signal == SIGXCPU || log->time_limit)
        blame_waits(verdict, evidence, OUTCOME_TIMEOUT, xstrdup("the job reached its time limit"));
    else if (log->cancelled)
        blame_waits(verdict, evidence, OUTCOME_KILLED, xasprintf("the job was %s", log->cancelled));
    else if (log->node_failure)
        blame_waits(verdict, evidence, OUTCOME_KILLED, xstrdup("a node of the job failed"));
    else if (stop.signal == SIGINT)
        blame_waits(verdict, evidence, OUTCOME_KILLED, xstrdup("the job was interrupted (SIGINT)"));
    else
        blame_waits(verdict, evidence, OUTCOME_KILLED,
                    xasprintf("the job was stopped from outside by %s",
                              signal_name(stop.signal ? stop.signal : SIGKILL).text));
}

/* Those that left no word of their end: only SIGKILL, or the loss of a node, does that. */
static void find_vanished(const struct evidence *evidence, struct rankset *vanished)
{
    const struct endings *endings = &evidence->endings;
    for (int32_t rank = -1; (rank = rankset_next(&evidence->missing, rank)) >= 0;)
        if (!endings_find(endings, rank))
            rankset_add(vanished, rank);
    for (const struct ending *end = endings->items; end < endings->items + endings->count; end++)
        if (end->state == RANK_RUNNING && !end->stop.cause && !end->backtrace)
            rankset_add(vanished, end->rank);
}

static void blame_vanished(struct verdict *verdict, const struct evidence *evidence,
                           const struct rankset *vanished)
{
    const struct endings *endings = &evidence->endings;
    rankset_add_all(&verdict->at_fault, vanished);
    for (const struct ending *end = endings->items; end < endings->items + endings->count; end++)
        if (!rankset_has(vanished, end->rank) && !ending_is_clean(end))
            rankset_add(&verdict->ended_after, end->rank);
    verdict->first_rank = rankset_next(vanished, -1);
    verdict->outcome = OUTCOME_KILLED;
    verdict->text = vanished_sentence(verdict, evidence);
}

static bool all_exited_with(const struct endings *endings, int status)
{
    for (size_t i = 0; i < endings->count; i++)
        if (endings->items[i].state != RANK_EXITED || endings->items[i].status != status ||
            (status && ending_has_crashed(&endings->items[i])))
            return false;
    return endings->count > 0;
}

/* No rank failed, and none was stopped. */
static void blame_nobody(struct verdict *verdict, const struct evidence *evidence)
{
    const struct job_log *log = &evidence->log;
    int status = evidence->launcher_status;
    verdict->outcome = status > 0 || !evidence->endings.count ? OUTCOME_FAILED : OUTCOME_OK;
    if (!evidence->endings.count && (log->time_limit || log->cancelled || log->node_failure))
        blame_stop(verdict, evidence, (struct stop_record){0});
    else if (evidence->is_waiting)
        blame_waits(verdict, evidence, OUTCOME_RUNNING,
                    xstrdup("the job's ranks have not started yet"));
    else
        verdict->text = blameless_sentence(verdict, evidence);
}

static bool ended_by_slurm(const struct job_log *log)
{
    return log->time_limit || log->cancelled;
}

/* The first rank to fail, unless the job was already being ended by STOP. */
static const struct ending *find_culprit(const struct evidence *evidence, struct stop_record stop)
{
    const struct ending *first = find_first_fault(&evidence->endings);
    if (!first)
        return NULL;
    bool was_killed = fault_of(first) == FAULT_KILLED;
    if (!stop.cause)
        return was_killed && ended_by_slurm(&evidence->log) ? NULL : first;
    /* A crash is stamped at once, so one that follows an order closely was not caused by it. */
    int64_t margin_ns = was_killed && stop.signal == first->status ? -stop_lag_ns
                        : ending_has_crashed(first)                ? stop_lag_ns
                                                                   : 0;
    return stop.unix_ns + margin_ns < time_of(first) ? NULL : first;
}

/* The job is over, and its ranks' ends have no first failure among them. */
static void blame_circumstances(struct verdict *verdict, const struct evidence *evidence,
                                struct stop_record stop)
{
    const struct endings *endings = &evidence->endings;
    bool all_well = !stop.cause && (!endings->count || all_exited_with(endings, 0));
    struct rankset vanished = {0};
    /* If mpirun ended the others, it was because of these; a person or Slurm ends them all. */
    if (stop.cause <= STOP_SIGNAL && stop.signal != SIGINT && !ended_by_slurm(&evidence->log) &&
        !(all_well && evidence->launcher_status <= 0))
        find_vanished(evidence, &vanished);
    if (vanished.range_count && rankset_size(&vanished) < verdict->ranks)
        blame_vanished(verdict, evidence, &vanished);
    else if (all_well)
        blame_nobody(verdict, evidence);
    else
        blame_stop(verdict, evidence, stop);
    rankset_clear(&vanished);
}

void blame(struct verdict *verdict, const struct evidence *evidence)
{
    const struct endings *endings = &evidence->endings;
    struct stop_record stop = find_stop(endings);
    const struct ending *first = find_culprit(evidence, stop);
    /* Some launchers do not mind a missing MPI_Finalize. */
    bool is_forgiven = evidence->launcher_status == 0 && all_exited_with(endings, 0);

    if (all_exited_with(endings, EXIT_CHECKPOINTED)) {
        verdict->stopped_early = true;
        verdict->text =
            xstrdup("the job stopped at a checkpoint, to be continued (exit status 75)");
    } else if (first && !is_forgiven) {
        blame_first(verdict, evidence, first);
    } else if (evidence->is_live && !stop.cause) {
        blame_waits(verdict, evidence, OUTCOME_RUNNING, xstrdup("the job is still running"));
    } else {
        blame_circumstances(verdict, evidence, stop);
    }
}
