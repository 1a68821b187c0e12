/* With mpif.h nothing checks a call, and MPI's binding stores the error code through whatever is
 * where a missing argument should be. */
#include "analysis/verdict/rule_missing_argument.h"

#include "analysis/verdict/order.h"
#include "analysis/verdict/rules.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/records/mpi_parameters.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>

/* Those that are not recorded, and so have no row in mpi_calls.def. */
static const struct {
    const char *name;
    size_t count;
} others[] = {{"MPI_Init", 1},      {"MPI_Finalize", 1},  {"MPI_Abort", 3},
              {"MPI_Comm_rank", 3}, {"MPI_Comm_size", 3}, {"MPI_Init_thread", 3},
              {"MPI_Get_count", 4}};

/* Fill in the call that FUNCTION, such as "pmpi_bcast_" or "ompi_bcast_f", is the binding of. */
static bool find_call(struct missing_argument *found, const char *function)
{
    const char *name = function ? strcasestr(function, "mpi_") : NULL;
    if (!name || name - function > 1 || strstr(name, "f08"))
        return false;
    size_t length = strlen(name);
    while (name[length - 1] == '_')
        length--;
    length -= text_ends_with(name, "_f") ? 2 : 0;
    snprintf(found->call, sizeof found->call, "%.*s", (int)length, name);
    for (size_t i = 0; i < sizeof found->call; i++)
        found->call[i] = (char)(i < 5 ? toupper : tolower)((unsigned char)found->call[i]);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (strcmp(others[i].name, found->call) == 0)
            found->needed = others[i].count;
    for (int call = 1; call < CALL_COUNT && !found->needed; call++) {
        if (strcmp(mpi_call_info(call)->name, found->call) != 0)
            continue;
        struct mpi_parameters parameters = mpi_parameters_of(call);
        found->needed = parameters.count + 1;
        found->has_status =
            parameters.count && text_starts_with(parameters.names[parameters.count - 1], "status");
    }
    return true;
}

/* The arguments of CALL near WHERE, over its continuation lines. 0 if they cannot be counted. */
static size_t count_given(struct symbols *symbols, const struct frame *where, const char *call)
{
    const char *at = NULL;
    int offset = 1;
    while (!at && --offset >= -SOURCE_CONTEXT) {
        const char *line = symbols_source(symbols, where, offset);
        at = line ? strcasestr(line, call) : NULL;
    }
    size_t commas = 0, depth = 0;
    for (char quote = 0; at;
         at = offset < SOURCE_CONTEXT ? symbols_source(symbols, where, ++offset) : NULL)
        for (; *at && (quote || *at != '!'); at++) {
            if (quote || *at == '\'' || *at == '"')
                quote = (char)(!quote ? *at : *at == quote ? 0 : quote);
            else if (*at == '(' || *at == '[')
                depth++;
            else if ((*at == ')' || *at == ']') && depth && !--depth)
                return commas + 1;
            else
                commas += *at == ',' && depth == 1;
        }
    return 0;
}

static bool is_fortran(const struct frame *frame)
{
    const char *dot = frame->file ? strrchr(frame->file, '.') : NULL;
    return dot ? tolower((unsigned char)dot[1]) == 'f' : !frame->line;
}

bool rule_missing_argument(struct verdict *verdict, struct ruling *ruling)
{
    const struct ending *first = verdict_first(verdict);
    const struct frame *where = verdict->where;
    if (!first || fault_of(first) != FAULT_CRASH || !first->backtrace || !where ||
        !is_fortran(where))
        return false;
    const struct backtrace *crash = first->backtrace;
    const struct stack *stack = &crash->group->stack;
    struct missing_argument found = {0};
    size_t inside = 0;
    while (inside < stack->count && !stack->frames[inside].frame.own)
        inside++;
    if (!inside || !(find_call(&found, stack->frames[inside - 1].frame.function) ||
                     find_call(&found, crash->mpi_call)))
        return false;
    for (size_t i = 0; i < inside; i++)
        if (stack->frames[i].frame.module && strstr(stack->frames[i].frame.module, "f08"))
            return false; /* there the error code is optional */
    found.given = found.needed ? count_given(verdict->symbols, where, found.call) : 0;
    const char *module = stack->frames[0].frame.module;
    bool stored_code = inside == 1 && crash->signal == SIGSEGV && crash->cause &&
                       strstr(crash->cause, "writing") && module &&
                       (strstr(module, "mpifh") || strstr(module, "fort"));
    if (found.given ? found.given >= found.needed : !stored_code)
        return false;
    ruling->detail = memcpy(xcalloc(1, sizeof found), &found, sizeof found);
    ruling->release = free;
    return true;
}
