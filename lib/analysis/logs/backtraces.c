/* Who failed first. */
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
    if (a->is_outlived != b->is_outlived)
        return a->is_outlived ? 1 : -1;
    if (a->unix_ns != b->unix_ns)
        return (uint64_t)a->unix_ns - 1 < (uint64_t)b->unix_ns - 1 ? -1 : 1;
    if (!a->cause != !b->cause)
        return a->cause ? -1 : 1;
    if (a->position != b->position)
        return SMALLER_FIRST(a->position, b->position);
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
            trace_set(&item->message, all->stated[i].message);
        }
    }
}

static void describe_group(const struct backtrace *first, size_t order)
{
    struct stack_group *group = first->group;
    group->origin = first;
    trace_set(&group->zones, first->zones);
    group->first_unix_ns = (int64_t)order + 1;
    if (first->kind == CRASH_STOPPED)
        group->role = ROLE_BYSTANDER;
}

void backtraces_finish(struct backtraces *all)
{
    backtraces_name_the_dead(all);
    if (all->logs_only)
        backtraces_complete(all);
    if (all->count == 0)
        return;
    if (all->stated_count)
        apply_stated_causes(all);
    backtraces_find_bystanders(all);
    qsort(all->items, all->count, sizeof *all->items, compare_failures);
    for (size_t i = 0; i < all->count; i++)
        if (!all->items[i].group->origin)
            describe_group(&all->items[i], i);
    stack_groups_sort(&all->groups);
}

void backtraces_clear(struct backtraces *all)
{
    for (size_t i = 0; i < all->count; i++)
        backtrace_clear(&all->items[i]);
    for (size_t i = 0; i < all->stated_count; i++) {
        free(all->stated[i].text);
        free(all->stated[i].message);
    }
    for (size_t i = 0; i < all->death_count; i++) {
        free(all->deaths[i].host);
        free(all->deaths[i].call);
    }
    free(all->deaths);
    free(all->excerpt);
    free(all->excerpt_path);
    free(all->items);
    free(all->stated);
    stack_groups_clear(&all->groups);
    *all = (struct backtraces){0};
}
