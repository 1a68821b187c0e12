/* Runs that were ended from outside, or go on. Who waits for whom tells who is at fault. */
#include "analysis/verdict/rules.h"

#include <signal.h>

/* For how long a running job's ranks must have waited to count as stuck. */
static const double stuck_s = 2;

static bool blame_waits(struct verdict *verdict, enum outcome outcome)
{
    struct hang *hang = &verdict->hang;
    verdict->outcome = outcome;
    if (!verdict->profile)
        return true;
    hang_diagnose(hang, verdict->evidence.waits);
    if (outcome == OUTCOME_RUNNING && hang->seconds < stuck_s)
        return true;
    if (outcome == OUTCOME_RUNNING && hang_is_permanent(hang->kind))
        verdict->outcome = OUTCOME_HUNG;
    rankset_add_all(&verdict->at_fault, &hang->at_fault);
    verdict->first_rank = rankset_next(&verdict->at_fault, -1);
    verdict->where = hang->where;
    return true;
}

bool rule_running(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    return verdict->evidence.is_live && !verdict->evidence.stop.cause &&
           blame_waits(verdict, OUTCOME_RUNNING);
}

bool rule_not_started(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    return verdict->evidence.is_waiting && !verdict->evidence.log.stop &&
           blame_waits(verdict, OUTCOME_RUNNING);
}

bool rule_watchdog(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    return verdict->evidence.stop.cause == STOP_WATCHDOG && blame_waits(verdict, OUTCOME_HUNG);
}

bool rule_time_limit(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    const struct evidence *evidence = &verdict->evidence;
    return (evidence->stop.cause == STOP_TIME_LIMIT || evidence->stop.signal == SIGXCPU ||
            evidence->log.stop == SLURM_TIME_LIMIT) &&
           blame_waits(verdict, OUTCOME_TIMEOUT);
}

bool rule_cancelled(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    return job_log_says_stopped(&verdict->evidence.log) && blame_waits(verdict, OUTCOME_KILLED);
}

bool rule_node_failure(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    return verdict->evidence.log.stop == SLURM_NODE_FAILURE && blame_waits(verdict, OUTCOME_KILLED);
}

/* The last resort, which always holds. */
bool rule_signalled(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    return blame_waits(verdict, OUTCOME_KILLED);
}
