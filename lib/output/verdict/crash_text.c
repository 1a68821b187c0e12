#include "output/verdict/crash_text.h"

#include "output/stacks/stacks_print.h"

#include <string.h>

static void put_circumstances(FILE *out, const struct backtrace *backtrace)
{
    if (backtrace->mpi_call && !(backtrace->cause && strstr(backtrace->cause, backtrace->mpi_call)))
        fprintf(out, ", during %s", backtrace->mpi_call);
    if (backtrace->thread > 0)
        fprintf(out, ", on thread %d", backtrace->thread);
    if (backtrace->message)
        fprintf(out, ": \"%.300s\"", backtrace->message);
}

char *backtrace_heading(const struct backtrace *backtrace)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    fputs(backtrace->cause ? backtrace->cause : "crashed", out);
    put_circumstances(out, backtrace);
    fclose(out);
    return text;
}

void backtraces_word(struct backtraces *all)
{
    for (size_t i = 0; i < all->groups.count; i++)
        all->groups.items[i]->heading = backtrace_heading(all->groups.items[i]->origin);
}

char *backtraces_sentence(const struct backtraces *all, const struct backtrace *first)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (first->rank >= 0)
        fprintf(out, "rank %d", first->rank);
    else
        fputs("a process", out);
    bool is_first = first->unix_ns && (first->ranks > 1 || all->count > 1);
    if (first->kind == CRASH_STOPPED)
        fputs(" was stopped", out);
    else
        fputs(is_first ? " crashed first" : " crashed", out);
    if (first->cause)
        fprintf(out, ": %s", first->cause);
    stack_print_where(out, &first->group->stack);
    put_circumstances(out, first);
    fclose(out);
    return text;
}

const char *backtraces_remark(const struct backtraces *all, size_t index)
{
    if (all->cut_short && index-- == 0)
        return "a Backtrace file was cut short, so its stack may lack frames and lines";
    if (all->borrowed_lines && index-- == 0)
        return "these lines are the ones that AMReX wrote; a caller's can be one statement late";
    if (all->lacks_program && index-- == 0)
        return "gfortran gave bare addresses (for names, give the program with --exe; for lines, "
               "build with -g)";
    return symbols_remark(all->symbols, index);
}
