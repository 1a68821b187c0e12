/* Runs that ended by themselves, well or badly. */
#include "analysis/verdict/rules.h"

#include "analysis/verdict/order.h"

#include <signal.h>

enum { EXIT_CHECKPOINTED = 75, EXIT_BY_SIGNAL = 128 };

static bool all_exited_with(const struct endings *endings, int status)
{
    EACH_ENDING (endings, ending)
        if (ending->state != RANK_EXITED || ending->status != status ||
            (status && ending_has_crashed(ending)))
            return false;
    return endings->count > 0;
}

/* Status 75 is any program's to use. It means a checkpoint in answer to a signal, or to run-job. */
bool rule_checkpoint(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    const struct evidence *evidence = &verdict->evidence;
    bool was_asked = evidence->is_batch_job || evidence->stop.cause;
    EACH_ENDING (&evidence->endings, ending)
        was_asked |= ending->warning != 0;
    return was_asked && all_exited_with(&evidence->endings, EXIT_CHECKPOINTED);
}

/* The launcher's status is that of a signal, and is not merely how one of its ranks ended. */
static bool status_shows_killed_launcher(const struct evidence *evidence)
{
    int status = evidence->launcher_status, signal = status - EXIT_BY_SIGNAL;
    if (signal <= 0 || signal > SIGSYS || evidence->missing.range_count ||
        evidence->stop.cause > STOP_SIGNAL || evidence->stop.signal == signal ||
        evidence->log.fatal_signal == signal)
        return false;
    EACH_ENDING (&evidence->endings, ending)
        if (ending_is_unknown(ending) ||
            ending->status == (ending->state == RANK_SIGNALLED ? signal : status))
            return false;
    return !all_exited_with(&evidence->endings, 0) && evidence->endings.count;
}

/* With no launcher, MPI ends each rank from a thread of its own, with no frame of the user's. */
static bool failed_by_itself(const struct ending *ending)
{
    enum fault fault = fault_of(ending);
    bool chose_to = ending->stack_is_exit && ending->stack &&
                    (stack_where(ending->stack) || ending_returned(ending));
    return fault && (fault != FAULT_EXIT || chose_to || !(ending->flags & RANK_MPI_STARTED));
}

bool rule_launcher_killed(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    const struct evidence *evidence = &verdict->evidence;
    if (evidence->log.stop ||
        (evidence->stop.cause != STOP_LAUNCHER && !status_shows_killed_launcher(evidence)))
        return false;
    EACH_ENDING (&evidence->endings, ending)
        if (evidence->first && failed_by_itself(ending))
            return false;
    EACH_ENDING (&evidence->endings, ending)
        if (ending->rank >= 0 && !ending_is_clean(ending))
            rankset_add(&verdict->ended_after, ending->rank);
    verdict->outcome = OUTCOME_KILLED;
    return true;
}

bool rule_rank_failed(struct verdict *verdict, struct ruling *ruling)
{
    static const enum outcome outcomes[] = {[FAULT_CRASH] = OUTCOME_CRASHED,
                                            [FAULT_KILLED] = OUTCOME_KILLED,
                                            [FAULT_EXIT] = OUTCOME_FAILED,
                                            [FAULT_NO_FINALIZE] = OUTCOME_FAILED};
    const struct evidence *evidence = &verdict->evidence;
    const struct ending *first = evidence->first;
    /* Some launchers do not mind a missing MPI_Finalize. */
    if (!first || (evidence->launcher_status == 0 && all_exited_with(&evidence->endings, 0)))
        return false;
    EACH_ENDING (&evidence->endings, end) {
        if (end->rank < 0 || ending_is_clean(end))
            continue;
        /* Open MPI 5 has the ranks that hear of a death exit, from inside whatever they call. */
        bool ended_by_mpi = fault_of(end) == FAULT_EXIT && end->call;
        rankset_add(order_shares_fault(end, first)   ? &verdict->at_fault
                    : fault_of(end) && !ended_by_mpi ? &verdict->failed_later
                                                     : &verdict->ended_after,
                    end->rank);
    }
    ruling->ending = first;
    verdict->first_rank = first->rank;
    verdict->outcome = outcomes[fault_of(first)];
    return true;
}

/* The launcher's status of 0 outweighs a save that is stale, as on a full disk, and a signal that
 * the ranks lived through. */
static bool all_ended_well(const struct evidence *evidence)
{
    bool slurm_ended_it = evidence->log.stop;
    if (!evidence->endings.count)
        return !slurm_ended_it;
    if (evidence->launcher_status != 0 || slurm_ended_it)
        return !evidence->stop.cause && all_exited_with(&evidence->endings, 0);
    EACH_ENDING (&evidence->endings, ending)
        if (!ending_is_unknown(ending) && (ending->state != RANK_EXITED || ending->status))
            return false;
    return evidence->stop.cause <= STOP_SIGNAL;
}

/* Some ranks left no word of their end: only SIGKILL, or the loss of a node, does that. */
bool rule_vanished(struct verdict *verdict, struct ruling *ruling)
{
    const struct evidence *evidence = &verdict->evidence;
    const struct endings *endings = &evidence->endings;
    /* If mpirun ended the others, it was because of these; a person or Slurm ends them all. */
    if (evidence->stop.cause > STOP_SIGNAL || evidence->stop.signal == SIGINT ||
        job_log_says_stopped(&evidence->log) ||
        (evidence->launcher_status <= 0 && all_ended_well(evidence)))
        return false;
    struct rankset vanished = {0};
    for (int32_t rank = -1; (rank = rankset_next(&evidence->missing, rank)) >= 0;)
        if (!endings_find(endings, rank))
            rankset_add(&vanished, rank);
    EACH_ENDING (endings, ending)
        if (ending_is_unknown(ending) && !ending->stop.cause)
            rankset_add(&vanished, ending->rank);
    if (!vanished.range_count || rankset_size(&vanished) >= verdict->ranks) {
        rankset_clear(&vanished);
        return false;
    }
    EACH_ENDING (endings, ending)
        if (!rankset_has(&vanished, ending->rank) && !ending_is_clean(ending))
            rankset_add(&verdict->ended_after, ending->rank);
    verdict->at_fault = vanished;
    verdict->first_rank = rankset_next(&vanished, -1);
    verdict->outcome = OUTCOME_KILLED;
    ruling->ending = verdict_first(verdict);
    return true;
}

/* No rank failed, and none was stopped. */
bool rule_finished(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    const struct evidence *evidence = &verdict->evidence;
    if (!all_ended_well(evidence))
        return false;
    int status = evidence->launcher_status;
    verdict->outcome =
        status == 0 || (status < 0 && evidence->endings.count) ? OUTCOME_OK : OUTCOME_FAILED;
    return true;
}
