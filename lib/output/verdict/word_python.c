#include "output/verdict/wording.h"

#include "rundir/records/mpi_calls.h"

#include <stdlib.h>

void word_python_exception(const struct wording *wording)
{
    const struct verdict *verdict = wording->verdict;
    const struct python_exception *exception = wording->ruling->detail;
    if (!verdict->rulings[RULE_rank_failed].holds)
        wording_detail(wording, "%s", verdict->text);
    wording_cause(wording, "%s%s%s", exception->type, *exception->message ? ": " : "",
                  exception->message);
    if (endings_find(&wording->evidence->endings, exception->rank)->call == CALL_Finalize &&
        !verdict->rulings[RULE_rank_failed].holds)
        wording_find(wording, "python_exception",
                     "after an exception, mpi4py calls MPI_Finalize, which waits for the other "
                     "ranks. To have the job end at once instead, start it as `python -m mpi4py "
                     "SCRIPT`");
}

void word_python_wait(const struct wording *wording)
{
    const struct python_evidence *python = &wording->evidence->python;
    for (size_t i = 0; i < python->wait_count; i++) {
        const struct python_wait *wait = &python->waits[i];
        char *ranks = rankset_phrase(&wait->ranks);
        char *place = wait->where ? frame_phrase(wait->where) : NULL;
        wording_detail(wording, "the main thread of %s waits for %s%s%s", ranks,
                       wait->is_for_gil ? "the GIL" : "a Python lock", place ? ", in " : "",
                       place ? place : "");
        free(place);
        free(ranks);
    }
}

void word_python_unreadable(const struct wording *wording)
{
    const char *version = wording->evidence->python.unreadable;
    if (version)
        wording_note(
            wording,
            "this build of Python %s cannot be read, so its stacks have native frames alone",
            version);
    else
        wording_note(wording,
                     "the Python interpreter inside this program was not found, so its stacks have "
                     "native frames alone (for Python's frames, link it with -rdynamic)");
}
