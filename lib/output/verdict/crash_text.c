#include "output/verdict/crash_text.h"

#include <stdio.h>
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
    fputs(backtrace->cause                   ? backtrace->cause
          : backtrace->kind == CRASH_STOPPED ? "stopped here"
                                             : "crashed",
          out);
    put_circumstances(out, backtrace);
    fclose(out);
    return text;
}

void backtraces_word(struct backtraces *all)
{
    for (size_t i = 0; i < all->groups.count; i++)
        all->groups.items[i]->heading = backtrace_heading(all->groups.items[i]->origin);
}

const char *backtraces_remark(const struct backtraces *all, size_t index)
{
    if (all->cut_short && index-- == 0)
        return "a Backtrace file was cut short, so its stack may lack frames and lines";
    if (all->is_full && index-- == 0)
        return "there were too many traces to keep, so the later ones are left out";
    if (all->borrowed_lines && index-- == 0)
        return "these source lines are the ones that AMReX wrote; the line of a caller may be one "
               "statement after the call";
    if (all->lacks_program && index-- == 0)
        return "gfortran printed only addresses (to get function names, give the program with "
               "--exe; to get source lines, build with -g)";
    return symbols_remark(all->symbols, index);
}
