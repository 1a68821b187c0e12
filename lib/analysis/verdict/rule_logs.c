/* Jobs that are known only from their logs. */
#include "analysis/verdict/rules.h"

#include "analysis/verdict/order.h"

/* The first failure in the log is of the network, a disk or a node, or is only the echo of a death
 * that the log does not show. */
static bool log_points_outside(const struct evidence *evidence)
{
    const struct ending *first = evidence->first;
    const struct job_log *log = &evidence->log;
    const struct backtrace *crash = first && ending_has_crashed(first) ? first->backtrace : NULL;
    bool was_killed = first && fault_of(first) == FAULT_KILLED;
    if (log->out_of_memory || (crash && (crash->kind == CRASH_SIGNAL || crash->unix_ns)))
        return false;
    if (log->stop == SLURM_NODE_FAILURE && (!first || was_killed))
        return true;
    if (!log->error_message || (!first && log->stop))
        return false;
    return log->words.kind == MESSAGE_SYSTEM ||
           (log->words.kind == MESSAGE_PEER && first && !was_killed);
}

bool rule_outside(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    struct evidence *evidence = &verdict->evidence;
    bool is_scattered = evidence->backtraces.is_scattered && !evidence->profile &&
                        !evidence->first && !evidence->log.stop;
    if (!is_scattered && (evidence->folder || !log_points_outside(evidence)))
        return false;
    for (size_t i = 0; i < evidence->backtraces.groups.count; i++)
        evidence->backtraces.groups.items[i]->role = ROLE_BYSTANDER;
    verdict->outcome = is_scattered || evidence->log.stop ? OUTCOME_KILLED : OUTCOME_FAILED;
    return true;
}

bool rule_logged_end(struct verdict *verdict, struct ruling *ruling)
{
    const struct ending *first = verdict->evidence.first;
    if (verdict->evidence.folder || !verdict->rulings[RULE_rank_failed].holds)
        return false;
    /* As a recorded run would show, such a rank exits with a status. */
    if (first->backtrace && first->backtrace->kind == CRASH_RUNTIME_ERROR)
        verdict->outcome = OUTCOME_FAILED;
    ruling->ending = first;
    return true;
}
