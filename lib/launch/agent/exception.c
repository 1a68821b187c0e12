/* After an exception, mpi4py calls MPI_Finalize, which waits for ranks that may be waiting for this
 * one. That is said at once. The job is not ended, since they may be finishing work of their own.
 */
#include "launch/agent/node.h"

#include "common/cpython/origin.h"
#include "common/memory.h"
#include "rundir/records/view.h"

#include <stdlib.h>
#include <string.h>

/* " at pack.py:8" for the innermost line of the user's, or "". For the caller to free. */
static char *describe_place(const struct view *view,
                            const struct python_exception_record *exception)
{
    for (uint32_t i = 0; i < exception->count && i < PYTHON_EXCEPTION_FRAMES; i++)
        VIEW_EACH (view, python_line, line) {
            const char *file = view_python_text(view, line->file);
            if (line->key == code_offset(exception->frames[i]) &&
                cpython_origin(file, view_python_text(view, line->function)) == CPYTHON_USER)
                return xasprintf(" at %s:%d", basename(file), line->line);
        }
    return xstrdup("");
}

void node_tell_of_exception(struct node *node)
{
    static const double time_to_exit_s = 2;
    EACH_MEMBER (node, member) {
        struct view view;
        if (node->told_of_exception || !segment_count(member->segment, TABLE_python_exception))
            continue;
        view_segment(&view, member->segment);
        const struct python_exception_record *exception = VIEW_GET(&view, python_exception, 1);
        if (!exception || !exception->noted || view.rank.state != RANK_RUNNING ||
            (view.rank.flags & (RANK_MPI_STARTED | RANK_MPI_FINISHED)) != RANK_MPI_STARTED ||
            view_seconds_since(&view, exception->noted) < time_to_exit_s)
            continue;
        char *place = describe_place(&view, exception);
        node_say(node,
                 "the job cannot recover: %.*s%s has ended rank %d's script. That rank waits to "
                 "leave MPI, and any that needs it will hang. The job is left running",
                 (int)sizeof exception->type, exception->type, place, view.rank.rank);
        free(place);
        node->told_of_exception = true;
    }
}
