/* Who failed first, and the sentence that says so. */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/sort.h"

#include <stdlib.h>
#include <string.h>

static int compare_ranks(const void *left, const void *right)
{
    uint32_t a = ((const struct backtrace *)left)->rank,
             b = ((const struct backtrace *)right)->rank;
    return SMALLER_FIRST(a, b);
}

/* Those that were only stopped come last, and before them those whose time is unknown. */
static int compare_failures(const void *left, const void *right)
{
    const struct backtrace *a = left, *b = right;
    if ((a->kind == CRASH_STOPPED) != (b->kind == CRASH_STOPPED))
        return a->kind == CRASH_STOPPED ? 1 : -1;
    if (a->unix_ns != b->unix_ns)
        return (uint64_t)a->unix_ns - 1 < (uint64_t)b->unix_ns - 1 ? -1 : 1;
    return compare_ranks(a, b);
}

static void apply_stated_causes(struct backtraces *all)
{
    qsort(all->items, all->count, sizeof *all->items, compare_ranks);
    for (size_t i = 0; i < all->stated_count; i++) {
        const struct backtrace key = {.rank = all->stated[i].rank};
        struct backtrace *end = all->items + all->count;
        struct backtrace *item = bsearch(&key, all->items, all->count, sizeof key, compare_ranks);
        while (item && item > all->items && item[-1].rank == key.rank)
            item--;
        for (; item && item < end && item->rank == key.rank && !item->cause; item++) {
            item->cause = xstrdup(all->stated[i].text);
            item->kind = all->stated[i].kind;
        }
    }
}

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

static void head_group(const struct backtrace *first)
{
    struct stack_group *group = first->group;
    group->heading = backtrace_heading(first);
    trace_set(&group->zones, first->zones);
    group->first_unix_ns = first->unix_ns;
    if (first->kind == CRASH_STOPPED)
        group->role = ROLE_BYSTANDER;
}

void backtraces_finish(struct backtraces *all)
{
    if (all->count == 0)
        return;
    if (all->stated_count)
        apply_stated_causes(all);
    qsort(all->items, all->count, sizeof *all->items, compare_failures);
    for (size_t i = 0; i < all->count; i++)
        if (!all->items[i].group->heading)
            head_group(&all->items[i]);
    stack_groups_sort(&all->groups);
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

void backtraces_clear(struct backtraces *all)
{
    for (size_t i = 0; i < all->count; i++) {
        free(all->items[i].cause);
        free(all->items[i].message);
        free(all->items[i].host);
        free(all->items[i].zones);
        free(all->items[i].mpi_call);
    }
    for (size_t i = 0; i < all->stated_count; i++)
        free(all->stated[i].text);
    free(all->items);
    free(all->stated);
    stack_groups_clear(&all->groups);
    *all = (struct backtraces){0};
}
