/* A C++ exception that a rank hung or died of, though something had caught it or was going to. */
#include "analysis/verdict/rule_exception.h"

#include "analysis/verdict/order.h"
#include "analysis/verdict/reporter.h"
#include "analysis/verdict/rule_last_words.h"
#include "analysis/verdict/rules.h"

#include <string.h>

/* A handler that has ended had printed the exception's text, or something just after the throw. */
static bool was_reported(const struct verdict *verdict, const struct thrown *thrown)
{
    static const int64_t soon_ns = 100000000;
    const struct heard *heard = verdict->rulings[RULE_last_words].detail;
    if (!heard || !heard->words || !heard->speaker || heard->speaker->thrown != thrown)
        return false;
    if (*thrown->what)
        return strstr(heard->words->text, thrown->what);
    return verdict->message && heard->line && heard->line->unix_ns >= thrown->unix_ns &&
           heard->line->unix_ns - thrown->unix_ns < soon_ns;
}

static bool is_unwinding(const struct ending *ending)
{
    return ending->thrown && ending->thrown->state == THROWN_UNWINDING;
}

/* Ranks that are stuck in a destructor are at fault, however few the others are. */
static void blame_unwinding(struct verdict *verdict)
{
    struct rankset ranks = {0};
    EACH_ENDING (&verdict->evidence.endings, ending)
        if (is_unwinding(ending) && ending->rank >= 0)
            rankset_add(&ranks, ending->rank);
    if (!ranks.range_count)
        return;
    rankset_clear(&verdict->at_fault);
    verdict->at_fault = ranks;
    verdict->first_rank = rankset_next(&ranks, -1);
}

bool rule_exception(struct verdict *verdict, struct ruling *ruling)
{
    bool has_hung = hang_is_permanent(verdict->hang.kind) && verdict->at_fault.range_count;
    if (has_hung)
        blame_unwinding(verdict);
    const struct ending *first = verdict_first(verdict);
    struct thrown *thrown = first ? first->thrown : NULL;
    if (!thrown || (thrown->state == THROWN_PAST && !was_reported(verdict, thrown)))
        return false;
    ruling->ending = first;
    if (!has_hung && !(fault_of(first) && ending_gave_up(first)))
        return thrown->state != THROWN_PAST;
    /* An assertion or an MPI error in a handler is a fault of its own. */
    enum crash_kind kind = ending_has_crashed(first) ? first->backtrace->kind : CRASH_ABORT;
    if (kind == CRASH_ASSERTION || kind == CRASH_MPI_ERROR)
        return true;
    ruling->detail = thrown;
    const struct frame *where =
        reporter_find_caller(verdict->symbols, &thrown->stack, thrown->what);
    if (where && where->line) {
        verdict->where = where;
        verdict->called =
            where == stack_where(&thrown->stack) ? stack_called(&thrown->stack) : NULL;
    }
    return true;
}
