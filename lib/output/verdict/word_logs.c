/* Jobs that are known only from their logs. */
#include "output/verdict/wording.h"

#include "analysis/verdict/order.h"

void word_outside(const struct wording *wording)
{
    const struct evidence *evidence = wording->evidence;
    const struct last_words *words = &evidence->log.words;
    if (evidence->log.stop == SLURM_NODE_FAILURE) {
        fputs("a node of the job failed; no rank is to blame", wording->out);
    } else if (evidence->backtraces.is_scattered && !evidence->first) {
        fputs("the job was probably stopped from outside; no single rank is to blame",
              wording->out);
        wording_detail(wording,
                       "its %zu stack traces give no cause, and show the ranks at unrelated places "
                       "or waiting in MPI",
                       evidence->backtraces.count);
        wording_find(wording, "next_step",
                     "look in the job's log for a time limit, a cancellation or a lack of memory");
    } else {
        fprintf(wording->out, "%s; no rank is to blame", words->text);
        if (evidence->first && evidence->first->rank >= 0)
            wording_detail(wording, "rank %d was the first to notice", evidence->first->rank);
        if (words->meaning)
            wording_find(wording, "outside", "%s%s%s", words->meaning, words->advice ? "; " : "",
                         words->advice ? words->advice : "");
    }
}

static bool share_host(const struct verdict *verdict, const char *host)
{
    EACH_ENDING (&verdict->evidence.endings, ending)
        if (rankset_has(&verdict->at_fault, ending->rank) && ending->host != host)
            return false;
    return host;
}

void word_logged_end(const struct wording *wording)
{
    const struct verdict *verdict = wording->verdict;
    const struct ending *first = wording->ruling->ending;
    if (fault_of(first) != FAULT_KILLED || !wording->evidence->log.out_of_memory)
        return;
    fputs("out of memory: ", wording->out);
    if (verdict->at_fault.range_count)
        put_ranks(wording->out, &verdict->at_fault);
    else
        fputs("a process", wording->out);
    if (share_host(verdict, first->host))
        fprintf(wording->out, " on %s", first->host);
    fputs(rankset_size(&verdict->at_fault) > 1 ? " were killed" : " was killed", wording->out);
}
