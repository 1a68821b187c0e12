/* Runs that were ended from outside, or go on. */
#include "output/verdict/wording.h"

#include "common/signal_name.h"
#include "output/verdict/hang_text.h"

#include <signal.h>
#include <stdlib.h>

/* What happened to the job, and who waits for whom. A wait that could never end is the cause. */
static void put_with_waits(const struct wording *wording, const char *what, const char *how)
{
    const struct verdict *verdict = wording->verdict;
    char *waits = hang_sentence(&verdict->hang);
    if (!waits) {
        fprintf(wording->out, "%s%s", what, how);
    } else if (verdict->rulings[RULE_watchdog].holds && hang_is_found(verdict->hang.kind)) {
        fputs(waits, wording->out);
        wording_detail(wording, "%s%s", what, how);
    } else if (verdict->at_fault.range_count && hang_is_permanent(verdict->hang.kind)) {
        fprintf(wording->out, "%s; %s%s", waits, what, how);
    } else {
        fprintf(wording->out, "%s%s: %s", what, how, waits);
    }
    free(waits);
}

void word_running(const struct wording *wording)
{
    put_with_waits(wording, "the job is still running", "");
}

void word_not_started(const struct wording *wording)
{
    put_with_waits(wording, "the job's ranks have not started yet", "");
}

void word_watchdog(const struct wording *wording)
{
    put_with_waits(wording, "the job hung, and was ended", "");
}

void word_time_limit(const struct wording *wording)
{
    put_with_waits(wording, "the job reached its time limit", "");
}

void word_cancelled(const struct wording *wording)
{
    enum slurm_stop stop = wording->evidence->log.stop;
    put_with_waits(wording, "the job was ",
                   stop == SLURM_PREEMPTED  ? "preempted"
                   : stop == SLURM_REQUEUED ? "requeued"
                                            : "cancelled");
}

void word_node_failure(const struct wording *wording)
{
    put_with_waits(wording, "a node of the job failed", "");
}

void word_signalled(const struct wording *wording)
{
    int signal = wording->evidence->stop.signal;
    if (signal == SIGINT)
        put_with_waits(wording, "the job was interrupted (SIGINT)", "");
    else
        put_with_waits(wording, "the job was stopped from outside by ",
                       signal_name(signal ? signal : SIGKILL).text);
}
