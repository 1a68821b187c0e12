/* Python's own frames, and a program built without -g, have no lines, but the error that ended the
 * rank may name one. An exception makes mpi4py finalize, and the other ranks then hang. */
#include "analysis/verdict/rules.h"

#include "analysis/verdict/order.h"
#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

#include <stdlib.h>

bool rule_stated_place(struct verdict *verdict, struct ruling *ruling)
{
    const struct stated_place *place = &verdict->evidence.log.place;
    const struct ending *first = verdict_first(verdict);
    if (!place->file || !first || (verdict->where && verdict->where->line))
        return false;
    enum fault fault = fault_of(first);
    bool has_aborted = ending_has_crashed(first) && first->backtrace->kind == CRASH_MPI_ABORT;
    bool has_left = !fault && (first->call == CALL_Finalize || first->flags & RANK_MPI_FINISHED);
    if (fault != FAULT_EXIT && !has_aborted && !has_left)
        return false;
    const char *function = place->function  ? place->function
                           : verdict->where ? verdict->where->function
                                            : NULL;
    struct frame *frame = xcalloc(1, sizeof *frame);
    *frame = symbols_frame(verdict->symbols, function, place->file, place->line, NULL);
    frame->own = true;
    verdict->where = frame;
    *ruling = (struct ruling){.ending = first, .detail = frame, .release = free};
    return true;
}
