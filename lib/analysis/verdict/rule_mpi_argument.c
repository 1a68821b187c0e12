/* An MPI call that failed, and the argument that is wrong. */
#include "analysis/verdict/rules.h"

#include "analysis/verdict/order.h"

#include <string.h>

/* The ruling's detail is the wrong argument, if there is one. */
bool rule_mpi_argument(struct verdict *verdict, struct ruling *ruling)
{
    const struct ending *first = verdict_first(verdict);
    if (!first || fault_of(first) != FAULT_CRASH || !first->argument_count || !first->backtrace ||
        !first->backtrace->mpi_call)
        return false;
    ruling->ending = first;
    /* A null buffer may be MPI_BOTTOM, so any other fault goes first. */
    for (size_t i = first->argument_count; i-- > 0;) {
        struct argument_record *argument = &first->arguments[i];
        if (argument->fault > ARGUMENT_SOUND && argument->fault <= ARGUMENT_NEGATIVE_ENTRY &&
            (argument->fault != ARGUMENT_NULL || !ruling->detail))
            ruling->detail = argument;
    }
    const struct argument_record *wrong = ruling->detail;
    if (wrong && wrong->fault == ARGUMENT_NULL && wrong->form == ARGUMENT_ADDRESS &&
        first->backtrace->kind == CRASH_MPI_ERROR &&
        !(verdict->message && strcasestr(verdict->message, "buffer")))
        ruling->detail = NULL;
    return true;
}
