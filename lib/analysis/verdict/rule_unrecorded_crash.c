/* The launcher ended our ranks because a process that we do not record crashed, such as one from
 * MPI_Comm_spawn. To the ranks, that looks like a signal from outside. */
#include "analysis/verdict/rules.h"

#include <signal.h>

bool rule_unrecorded_crash(struct verdict *verdict, struct ruling *ruling)
{
    (void)ruling;
    const struct evidence *evidence = &verdict->evidence;
    int signal = evidence->log.fatal_signal;
    bool is_crash = signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL ||
                    signal == SIGABRT;
    /* A job's log may have the message from an earlier launch, but the status is this one's. */
    if (!is_crash || evidence->launcher_status != 128 + signal)
        return false;
    EACH_ENDING (&evidence->endings, ending)
        if (ending->rank >= 0 && !ending_is_clean(ending))
            rankset_add(&verdict->ended_after, ending->rank);
    verdict->outcome = OUTCOME_CRASHED;
    return true;
}
