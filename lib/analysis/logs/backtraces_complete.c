/* Where logs are all that there is, a failure that left no trace gets one with no frames, so that
 * the verdict can treat them alike. */
#include "analysis/logs/trace.h"

#include "common/memory.h"

#include <signal.h>
#include <stdlib.h>

enum { MOST_ADDED = 4096, MOST_NAMED = 1 << 20 };

struct completion {
    struct backtraces *all;
    struct rankset traced;
    bool has_fault, has_nameless;
    size_t added, named; /* traces, and ranks that the notices have listed */
};

static struct backtrace *add(struct completion *completion, int32_t rank, enum crash_kind kind,
                             uint64_t position)
{
    struct backtraces *all = completion->all;
    struct stack stack = {0};
    struct backtrace *item = APPEND(all->items, all->count);
    *item = (struct backtrace){.rank = rank, .kind = kind, .position = position, .writer = -1};
    item->group = stack_groups_add(&all->groups, rank, ROLE_FAULT, &stack);
    if (rank >= 0)
        rankset_add(&completion->traced, rank);
    completion->has_fault = true;
    completion->added++;
    return item;
}

static bool is_wanted(const struct completion *completion, int32_t rank)
{
    return completion->added < MOST_ADDED && !completion->has_nameless &&
           (rank < 0 ? !completion->has_fault : !rankset_has(&completion->traced, rank));
}

static void add_death(struct completion *completion, const struct death *death, int32_t rank)
{
    struct backtrace *item = add(completion, rank, CRASH_MPI_ERROR, death->position);
    trace_set(&item->host, death->host);
    if (death->kind == DEATH_SIGNAL) {
        backtrace_set_signal(item, death->value, NULL);
    } else if (death->kind == DEATH_ABORT) {
        item->kind = CRASH_MPI_ABORT;
        item->cause = xasprintf("MPI_Abort with code %d", death->value);
    } else {
        item->cause = xasprintf("an error in %s", death->call);
        trace_set(&item->mpi_call, death->call);
    }
}

static void add_deaths(struct completion *completion, bool named)
{
    const struct backtraces *all = completion->all;
    for (size_t i = 0; i < all->death_count; i++) {
        const struct death *death = &all->deaths[i];
        if (!death_is_fault(death) || death->kind == DEATH_EXIT ||
            (death->ranks.first >= 0) != named)
            continue;
        for (int32_t rank = death->ranks.first;
             rank <= death->ranks.last && completion->named++ < MOST_NAMED; rank++)
            if (is_wanted(completion, rank))
                add_death(completion, death, rank);
    }
}

static bool has_exit(const struct backtraces *all)
{
    for (size_t i = 0; i < all->death_count; i++)
        if (all->deaths[i].kind == DEATH_EXIT || all->deaths[i].kind == DEATH_MEMORY)
            return true;
    return false;
}

/* A message alone shows a failure only if it is clearly one. */
static void add_words(struct completion *completion)
{
    const struct backtraces *all = completion->all;
    struct last_words words;
    if (completion->has_fault || !all->excerpt || has_exit(all) ||
        !last_words_find(&words, all->excerpt, strlen(all->excerpt), -1, all->program))
        return;
    if (words.certainty == WORDS_FATAL || (words.is_announced && !all->stop))
        add(completion, words.rank, CRASH_RUNTIME_ERROR, 0);
    last_words_clear(&words);
}

void backtraces_complete(struct backtraces *all)
{
    struct completion completion = {.all = all};
    for (size_t i = 0; i < all->count; i++) {
        const struct backtrace *item = &all->items[i];
        bool is_fault = item->kind != CRASH_STOPPED && !item->is_outlived;
        if (item->rank >= 0 && !item->is_outlived)
            rankset_add(&completion.traced, item->rank);
        completion.has_fault |= is_fault;
        completion.has_nameless |= is_fault && item->rank < 0;
    }
    for (size_t i = 0; i < all->stated_count; i++)
        if (is_wanted(&completion, all->stated[i].rank))
            add(&completion, all->stated[i].rank, all->stated[i].kind, all->stated[i].position);
    add_deaths(&completion, true);
    add_deaths(&completion, false);
    add_words(&completion);
    rankset_clear(&completion.traced);
}
