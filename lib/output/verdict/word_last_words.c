#include "output/verdict/wording.h"

#include "analysis/verdict/order.h"
#include "analysis/verdict/rule_exception.h"
#include "analysis/verdict/rule_last_words.h"
#include "analysis/verdict/rule_out_of_memory.h"
#include "analysis/verdict/rules.h"
#include "common/text.h"

static void explain(const struct wording *wording, const struct last_words *words)
{
    const struct verdict *verdict = wording->verdict;
    /* Those rules know more than the message does. */
    if (verdict->rulings[RULE_heap_damaged].holds || verdict->rulings[RULE_mpi_argument].detail ||
        out_of_memory_is_cause(verdict))
        return;
    if (words->meaning)
        wording_detail(wording, "this means: %s", words->meaning);
    if (words->advice)
        wording_find(wording, "next_step", "%s", words->advice);
}

static void tell_cause(const struct wording *wording, const struct heard *heard)
{
    const struct verdict *verdict = wording->verdict;
    if (!verdict->rulings[RULE_rank_failed].holds && !exception_is_cause(verdict)) {
        wording_cause(wording, "%s", verdict->message);
        fprintf(wording->out, "; then %s", verdict->text);
    }
    if (heard->speaker && heard->speaker->rank != verdict->first_rank)
        wording_detail(wording, "this message was printed by rank %d", heard->speaker->rank);
    explain(wording, heard->words);
}

void word_last_words(const struct wording *wording)
{
    const struct heard *heard = wording->ruling->detail;
    const struct ending *first = verdict_first(wording->verdict);
    const char *text = heard->words->text;
    if (heard->bearing == BEARS_CAUSE) {
        tell_cause(wording, heard);
    } else if (heard->bearing == BEARS_BEFORE && ending_has_crashed(first) &&
               first->backtrace->cause) {
        wording_cause(wording, "%s, just after it printed \"%.300s\"", first->backtrace->cause,
                      text);
        explain(wording, heard->words);
    } else if (heard->speaker && (heard->bearing || (fault_of(first) && ending_gave_up(first)))) {
        wording_detail(wording, "rank %d %s \"%.300s\", %s before its end", first->rank,
                       heard->bearing ? "said" : "last printed", text,
                       text_seconds(heard->age_s > 0 ? heard->age_s : 0).text);
    } else if (heard->bearing) {
        wording_find(wording, "log", "the log says \"%s\"", text);
    }
}
