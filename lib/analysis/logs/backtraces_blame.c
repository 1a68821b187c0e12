/* What traces do not say of themselves: whose they are, and whether they show a fault at all. */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/text.h"

#include <signal.h>
#include <stdlib.h>

static bool is_nameless_fault(const struct backtrace *item)
{
    return item->rank < 0 && item->kind != CRASH_STOPPED && !item->is_outlived;
}

/* The ranks whose deaths are best explained by a trace: those of a crash or an abort, or else the
 * first that exited. The rest are often ended by MPI. */
static void list_the_dead(const struct backtraces *all, size_t traces, struct rankset *dead)
{
    for (size_t i = 0; i < all->death_count; i++)
        if (all->deaths[i].ranks.first >= 0 && all->deaths[i].kind != DEATH_EXIT &&
            all->deaths[i].kind != DEATH_MPI_ERROR && death_is_fault(&all->deaths[i]))
            rankset_add_range(dead, all->deaths[i].ranks);
    const struct death *first = NULL;
    int64_t listed = 0;
    for (size_t i = 0; i < all->death_count && (first || !dead->range_count); i++) {
        const struct death *death = &all->deaths[i];
        if (death->ranks.first < 0 || death->kind != DEATH_EXIT)
            continue;
        if (first && death->position != first->position &&
            (death->value != first->value ||
             listed + death->ranks.last - death->ranks.first >= (int64_t)traces))
            break;
        first = first ? first : death;
        listed += death->ranks.last - death->ranks.first + 1;
        rankset_add_range(dead, death->ranks);
    }
}

/* If the nameless traces of one writer are all alike, the ranks that died must be among them. */
void backtraces_name_the_dead(struct backtraces *all)
{
    const struct backtrace *first = NULL;
    size_t count = 0;
    for (size_t i = 0; i < all->count; i++)
        if (is_nameless_fault(&all->items[i]) &&
            (!first || all->items[i].position < first->position))
            first = &all->items[i];
    if (!first)
        return;
    for (size_t i = 0; i < all->count; i++) {
        const struct backtrace *item = &all->items[i];
        if (item->kind != CRASH_STOPPED && item->writer == first->writer &&
            (item->rank >= 0 || item->group != first->group) && !item->is_outlived)
            return;
        count += is_nameless_fault(item) && item->writer == first->writer;
    }
    struct rankset dead = {0};
    list_the_dead(all, count, &dead);
    int32_t rank = rankset_size(&dead) <= (int64_t)count ? rankset_next(&dead, -1) : -1;
    for (struct backtrace *item = all->items; rank >= 0; item++) {
        if (!is_nameless_fault(item) || item->writer != first->writer)
            continue;
        item->rank = rank;
        rankset_add(&item->group->ranks, rank);
        item->group->unnamed--;
        if (count > 1) { /* which of them it was is not known */
            trace_set(&item->host, NULL);
            item->pid = 0;
        }
        rank = rankset_next(&dead, rank);
    }
    rankset_clear(&dead);
}

static bool has_function(const struct stack *stack, bool (*test)(const char *function))
{
    for (size_t i = 0; i < stack->count && !stack->frames[i].frame.own; i++)
        if (stack->frames[i].frame.function && test(stack->frames[i].frame.function))
            return true;
    return false;
}

static bool gives_up(const char *function)
{
    return text_starts_with(function, "amrex::Abort") ||
           text_starts_with(function, "amrex::Error") ||
           text_starts_with(function, "amrex::Assert") || strcmp(function, "abort") == 0;
}

/* A call in which a rank idles while others work. */
static bool waits(const char *function)
{
    static const char *const calls[] = {"MPI_Wait", "MPI_Barrier", "MPI_All",    "MPI_Bcast",
                                        "MPI_Recv", "MPI_Probe",   "MPI_Reduce", "MPI_Gather",
                                        "MPI_Test", "MPI_Sendrecv"};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (text_starts_with(function + (*function == 'P'), calls[i]))
            return true;
    return strcasestr(function, "_progress");
}

static bool is_same_place(const struct stack *a, const struct stack *b)
{
    const struct frame *here = stack_where(a), *there = stack_where(b);
    return here && there ? here->function == there->function && here->module == there->module &&
                               (here->function || here->address == there->address)
                         : here == there;
}

/* AMReX writes the same file for SIGTERM as for a crash. A rank that was idle in MPI was stopped.
 * If the others were each somewhere else, so were they: ranks that crash together do so alike. */
void backtraces_find_bystanders(struct backtraces *all)
{
    enum { FEWEST_SCATTERED = 3 };
    const struct stack *places[FEWEST_SCATTERED];
    size_t place_count = 0, idle = 0, faults = 0;
    for (struct backtrace *item = all->items; item < all->items + all->count; item++) {
        const struct stack *stack = &item->group->stack;
        bool is_new = place_count < FEWEST_SCATTERED;
        if (!item->cause && item->kind == CRASH_SIGNAL && has_function(stack, gives_up)) {
            item->kind = CRASH_ABORT;
            trace_set(&item->cause, "aborted");
        }
        if (item->cause || item->kind != CRASH_SIGNAL) {
            faults += item->kind != CRASH_STOPPED;
        } else if (all->count > 1 && has_function(stack, waits)) {
            item->kind = CRASH_STOPPED;
            idle++;
        } else {
            for (size_t i = 0; i < place_count; i++)
                is_new &= !is_same_place(places[i], stack);
            if (is_new)
                places[place_count++] = stack;
        }
    }
    all->is_scattered = !faults && (idle ? place_count != 1 : place_count == FEWEST_SCATTERED);
    for (size_t i = 0; all->is_scattered && i < all->count; i++)
        all->items[i].kind = CRASH_STOPPED;
}
