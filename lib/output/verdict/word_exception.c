#include "output/verdict/wording.h"

#include "analysis/verdict/rule_exception.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

static void tell_cause(const struct wording *wording, const struct thrown *thrown)
{
    const struct verdict *verdict = wording->verdict;
    const char *message = verdict->message;
    bool has_hung = !verdict->rulings[RULE_rank_failed].holds;
    if (*thrown->what && (has_hung || !message || !strstr(message, thrown->what)))
        wording_cause(wording, "%s: %s", thrown->type, thrown->what);
    else if (!message)
        wording_cause(wording, "an exception of type %s", thrown->type);
    else if (has_hung)
        wording_cause(wording, "%s", message);
    if (has_hung)
        fprintf(wording->out, "; then %s", verdict->text);
}

void word_exception(const struct wording *wording)
{
    static const char *const states[] = {
        [THROWN_PAST] = "and had caught it",
        [THROWN_UNWINDING] = "and the exception was still unwinding the stack",
        [THROWN_CAUGHT] = "and was still in the handler that caught it"};
    const struct ending *ending = wording->ruling->ending;
    const struct thrown *thrown = ending->thrown;
    if (ending->backtrace && ending->backtrace->kind == CRASH_EXCEPTION)
        return;
    bool is_cause = exception_is_cause(wording->verdict), quotes = !is_cause && *thrown->what;
    if (is_cause)
        tell_cause(wording, thrown);
    const struct frame *where = stack_where(&thrown->stack);
    char *place = where ? frame_phrase(where) : NULL;
    wording_detail(wording, "rank %d threw %s%s%s%s%s%s, %s", ending->rank, thrown->type,
                   quotes ? " \"" : "", quotes ? thrown->what : "", quotes ? "\"" : "",
                   place ? " in " : "", place ? place : "", states[thrown->state]);
    free(place);
}
