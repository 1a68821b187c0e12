#include "analysis/verdict/order.h"

#include "common/memory.h"

#include <signal.h>
#include <stdlib.h>

/* Ranks that fail alike within this time of the first share the fault. */
static const int64_t together_ns = 40000000;
/* An order to stop can be noted a little after a rank has died of it. */
static const int64_t stop_lag_ns = 200000000;
/* A failure inside MPI is often the echo of a peer's death, and can be noted sooner. */
static const int64_t echo_ns = 500000000;
/* How far the clocks of two nodes may differ with no sign of it. */
static const int64_t usual_skew_ns = 1000000000;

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

int64_t order_time_of(const struct ending *ending)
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
    bool was_stopped = stop->cause && !is_own_end(stop) && stop->unix_ns <= order_time_of(ending);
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

static bool is_in_mpi(const struct ending *ending)
{
    const struct backtrace *crash = ending_has_crashed(ending) ? ending->backtrace : NULL;
    return crash ? crash->kind == CRASH_MPI_ERROR ||
                       (crash->mpi_call && crash->kind != CRASH_MPI_ABORT)
                 : ending->state == RANK_EXITED && ending->call;
}

static int64_t order_of(const struct ending *ending)
{
    return order_time_of(ending) + (is_in_mpi(ending) ? echo_ns : 0);
}

/* Then it was not the first, whatever another node's clock says. */
static bool was_told_of_a_failure(const struct ending *ending)
{
    return ending->stop.cause == STOP_OTHER_RANK && ending->stop.unix_ns < order_time_of(ending);
}

static bool failed_before(const struct ending *a, const struct ending *b)
{
    if (a->host != b->host && was_told_of_a_failure(a) != was_told_of_a_failure(b))
        return was_told_of_a_failure(b);
    return order_of(a) < order_of(b);
}

static const struct ending *find_first_fault(const struct endings *endings)
{
    const struct ending *first = NULL;
    EACH_ENDING (endings, ending)
        if (fault_of(ending) && (!first || failed_before(ending, first)))
            first = ending;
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
        return (struct stop_record){STOP_SIGNAL, ending->backtrace->signal, order_time_of(ending)};
    if (ending->state == RANK_SIGNALLED)
        return (struct stop_record){STOP_SIGNAL, ending->status, order_time_of(ending)};
    return stop;
}

/* A time limit or the watchdog also brings signals, and can end the launcher. */
static int specificity_of(uint32_t cause)
{
    static const int8_t ranking[] = {
        [STOP_SIGNAL] = 1, [STOP_LAUNCHER] = 2, [STOP_TIME_LIMIT] = 3, [STOP_WATCHDOG] = 4};
    return cause < COUNT_OF(ranking) ? ranking[cause] : 0;
}

struct stop_record order_find_stop(const struct endings *endings)
{
    struct stop_record first = {0};
    uint32_t cause = 0;
    for (size_t i = 0; i < endings->count; i++) {
        struct stop_record stop = stop_of(&endings->items[i]);
        if (stop.cause && (!first.cause || stop.unix_ns < first.unix_ns))
            first = stop;
        if (specificity_of(stop.cause) > specificity_of(cause))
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

bool order_shares_fault(const struct ending *ending, const struct ending *first)
{
    /* After MPI_Finalize, no rank's failure can be the result of another's. */
    bool independent = ending->flags & first->flags & RANK_MPI_FINISHED;
    enum fault fault = fault_of(ending);
    return fault == fault_of(first) && (fault == FAULT_KILLED || same_place(ending, first)) &&
           (independent || order_time_of(ending) - order_time_of(first) <= together_ns);
}

/* When STOP reached HOST by that node's own clock, if it is known to have. */
static int64_t time_of_stop_on(const struct endings *endings, struct stop_record stop,
                               const char *host)
{
    int64_t earliest = INT64_MAX;
    EACH_ENDING (endings, ending) {
        struct stop_record its = stop_of(ending);
        if (its.cause && ending->host == host && its.unix_ns < earliest)
            earliest = its.unix_ns;
    }
    return earliest < INT64_MAX ? earliest : stop.unix_ns;
}

const struct ending *order_find_first(const struct endings *endings, struct stop_record stop,
                                      bool by_slurm)
{
    const struct ending *first = find_first_fault(endings);
    if (!first)
        return NULL;
    bool was_killed = fault_of(first) == FAULT_KILLED;
    if (!stop.cause)
        return was_killed && by_slurm ? NULL : first;
    /* A crash is stamped at once, so one that follows an order closely was not caused by it. */
    int64_t margin_ns = was_killed && stop.signal == first->status ? -stop_lag_ns
                        : ending_has_crashed(first)                ? stop_lag_ns
                                                                   : 0;
    return time_of_stop_on(endings, stop, first->host) + margin_ns < order_time_of(first) ? NULL
                                                                                          : first;
}

const struct ending *order_find_rival(const struct endings *endings, const struct ending *first)
{
    const struct ending *rival = NULL;
    EACH_ENDING (endings, ending) {
        if (!ending->host || !first->host || ending->host == first->host || !fault_of(ending) ||
            was_told_of_a_failure(ending) || is_in_mpi(ending) > is_in_mpi(first) ||
            order_shares_fault(ending, first))
            continue;
        /* The ranks of a launch start together, so a gap between their starts may be the clocks'.
         */
        int64_t skew_ns = llabs(plausible(ending->start_unix_ns) - plausible(first->start_unix_ns));
        if (order_of(ending) - order_of(first) <= usual_skew_ns + skew_ns &&
            (!rival || order_of(ending) < order_of(rival)))
            rival = ending;
    }
    return rival;
}
