#include "output/verdict/wording.h"

#include "analysis/verdict/rule_missing_argument.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void put_argument(FILE *out, const struct argument_record *argument)
{
    if (argument->fault == ARGUMENT_NEGATIVE_ENTRY)
        fprintf(out, "%s[%d] = %" PRId64, argument->name, argument->index, argument->value);
    else if (*argument->constant)
        fprintf(out, "%s = %s", argument->name, argument->constant);
    else if (argument->form == ARGUMENT_NUMBER)
        fprintf(out, "%s = %" PRId64, argument->name, argument->value);
    else if (!argument->value)
        fprintf(out, "%s = NULL", argument->name);
    else
        fprintf(out, "%s = 0x%" PRIx64, argument->name, (uint64_t)argument->value);
}

/* A mistake gives a small negative number, and a wrapped int a huge one. */
static bool has_overflowed(const struct argument_record *wrong)
{
    enum { SMALL = 1 << 16 };
    return wrong->value < -SMALL && wrong->value >= INT32_MIN &&
           wrong->fault != ARGUMENT_NO_SUCH_RANK;
}

static void put_fault(FILE *out, const struct argument_record *wrong)
{
    put_argument(out, wrong);
    if (has_overflowed(wrong))
        fprintf(out, ", which is negative: a value such as %" PRIu32 " has overflowed a 32-bit int",
                (uint32_t)wrong->value);
    else if (wrong->fault == ARGUMENT_NO_SUCH_RANK && wrong->limit > 0)
        fprintf(out, ", an invalid rank: the communicator's are 0 to %" PRId64, wrong->limit - 1);
    else if (wrong->fault != ARGUMENT_NULL)
        fputs(", which is negative", out);
}

static void tell_wrong(const struct wording *wording, const char *call,
                       const struct argument_record *wrong)
{
    char *fault;
    size_t size;
    FILE *out = open_memstream(&fault, &size);
    put_fault(out, wrong);
    fclose(out);
    wording_cause(wording, "%s was given %s", call, fault);
    free(fault);
    if (has_overflowed(wrong) && !strstr(wrong->name, "tag"))
        wording_find(wording, "mpi_argument",
                     "counts and displacements cannot exceed 2147483647: use a larger datatype "
                     "(MPI_Type_contiguous), send in pieces, or use MPI 4's calls that end in _c");
    else if (wrong->fault == ARGUMENT_NO_SUCH_RANK)
        wording_find(wording, "mpi_argument",
                     "check how %s is computed on the first and last rank, and how many ranks the "
                     "program needs; MPI_PROC_NULL stands for no neighbour",
                     wrong->name);
    else if (wrong->form == ARGUMENT_HANDLE)
        wording_find(wording, "mpi_argument",
                     "a rank gets MPI_COMM_NULL from a split or a topology that leaves it out, and "
                     "once the communicator is freed: skip the call there");
}

void word_mpi_argument(const struct wording *wording)
{
    const struct ending *first = wording->ruling->ending;
    const struct argument_record *wrong = wording->ruling->detail;
    char *list;
    size_t size;
    FILE *out = open_memstream(&list, &size);
    for (size_t i = 0; i < first->argument_count; i++) {
        fputs(i ? ", " : "", out);
        put_argument(out, &first->arguments[i]);
        fputs(&first->arguments[i] == wrong ? " <-- wrong" : "", out);
    }
    fclose(out);
    wording_detail(wording, "the call was %s(%s)", first->backtrace->mpi_call, list);
    free(list);
    if (wrong)
        tell_wrong(wording, first->backtrace->mpi_call, wrong);
}

void word_missing_argument(const struct wording *wording)
{
    const struct missing_argument *missing = wording->ruling->detail;
    if (!missing->given)
        wording_cause(wording,
                      "SIGSEGV as %s stored its error code, so the call most likely lacks an "
                      "argument, such as the last one, ierror",
                      missing->call);
    else if (missing->given + 1 == missing->needed)
        wording_cause(wording, "the call of %s lacks an argument, %s: it has %zu of %zu",
                      missing->call,
                      missing->has_status ? "status or ierror" : "most likely the last one, ierror",
                      missing->given, missing->needed);
    else
        wording_cause(wording, "the call of %s has %zu arguments, but needs %zu, with ierror last",
                      missing->call, missing->given, missing->needed);
    wording_find(
        wording, "mpi_argument",
        "with `use mpi` or `use mpi_f08` in place of mpif.h, the compiler finds such calls");
}
