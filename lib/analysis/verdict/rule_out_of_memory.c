/* The rank that is killed, and the line that is refused, are only the last to ask. */
#include "analysis/verdict/rule_out_of_memory.h"

#include "analysis/verdict/rules.h"
#include "common/memory.h"
#include "common/sort.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define EACH_MEMORY(model, item)                                                                   \
    for (const struct rank_memory *item = (model)->ranks;                                          \
         item < (model)->ranks + (model)->rank_count; item++)

enum { MIB = 1 << 20, ABSURD_TIMES = 8 };

static bool speaks_of_memory(const char *text)
{
    static const char *const signs[] = {"bad_alloc", "bad_array_new", "memory", "alloc"};
    for (size_t i = 0; text && i < COUNT_OF(signs); i++)
        if (strcasestr(text, signs[i]))
            return true;
    return false;
}

/* Many programs try for a large block, and do without it. */
static bool died_of_refusal(const struct verdict *verdict, const struct ending *ending,
                            const struct heap_refusal *refusal)
{
    const double AT_ONCE_S = 1, SOON_S = 60;
    const struct backtrace *crash = ending_has_crashed(ending) ? ending->backtrace : NULL;
    if (speaks_of_memory(verdict->message) ||
        (crash && (speaks_of_memory(crash->cause) || speaks_of_memory(crash->message))))
        return refusal->ran_on_s < SOON_S;
    bool was_full =
        refusal->address_limit > 0 && refusal->address_bytes > 0.9 * refusal->address_limit;
    if (was_full && !refusal->recovered && refusal->ran_on_s < SOON_S / 6)
        return true;
    if (refusal->recovered || refusal->ran_on_s > AT_ONCE_S)
        return false;
    if (!crash)
        return speaks_of_memory(verdict->evidence.log.tail);
    /* It used the null pointer that it was given. */
    const char *address = crash->cause ? strstr(crash->cause, "address 0x") : NULL;
    return address && strtoull(address + strlen("address "), NULL, 16) < refusal->bytes &&
           strtoull(address + strlen("address "), NULL, 16) < MIB;
}

static double share_used(const struct rank_memory *memory)
{
    const struct memory_limit_record *limit = &memory->limit;
    return limit->limit_bytes ? (double)limit->used_bytes / (double)limit->limit_bytes : 0;
}

/* A rank on the node where the kernel ran out, or NULL if it did not. */
static const struct rank_memory *find_killed(const struct verdict *verdict,
                                             const struct heap_model *model,
                                             struct memory_ruling *found)
{
    const double NEARLY_FULL = 0.8, FULL = 0.9;
    const struct evidence *evidence = &verdict->evidence;
    const struct ending *first = verdict_first(verdict);
    if (verdict->outcome != OUTCOME_KILLED && (verdict->outcome != OUTCOME_FAILED || first))
        return NULL;
    if (first && first->state == RANK_SIGNALLED) {
        const struct rank_memory *memory = heap_rank(model, first->rank);
        found->victim = first->rank;
        if (!memory || first->status != SIGKILL || first->stop.cause == STOP_DEBUGGER)
            return NULL;
        /* Slurm or a daemon may kill for memory before the kernel does. */
        found->is_inferred = !evidence->log.out_of_memory && !memory->limit.kills;
        return !found->is_inferred || share_used(memory) > FULL ? memory : NULL;
    }
    const struct rank_memory *fullest = NULL;
    EACH_MEMORY (model, memory) {
        const struct ending *ending = endings_find(&evidence->endings, memory->rank);
        bool was_killed = ending && (ending_is_unknown(ending) ||
                                     (ending->state == RANK_SIGNALLED && memory->limit.kills));
        if (was_killed && (!fullest || share_used(memory) > share_used(fullest)))
            fullest = memory;
    }
    if (!fullest || evidence->log.out_of_memory || fullest->limit.kills)
        return fullest;
    found->is_inferred = true;
    return share_used(fullest) > NEARLY_FULL && !evidence->log.stop &&
                   evidence->stop.cause <= STOP_SIGNAL
               ? fullest
               : NULL;
}

/* A refusal is about address space, and a kill about what is in memory. */
static double held_by(const struct rank_memory *memory, const struct memory_ruling *found)
{
    return found->was_refused ? memory->asked_bytes : memory->resident_bytes - memory->file_bytes;
}

static double leaked_by(const struct rank_memory *memory, const struct memory_ruling *found)
{
    const struct heap_holder *leak = &memory->leak.holder;
    return found->was_refused ? leak->asked_bytes : leak->touched_bytes;
}

static int by_size(const void *a, const void *b)
{
    return LARGER_FIRST(*(const double *)a, *(const double *)b);
}

/* What OTHER had asked for counts too, as it may just have been slower to touch it. */
static double comparable_size(const struct rank_memory *other, const struct memory_ruling *found)
{
    double size = held_by(other, found), asked = found->memory->asked_bytes;
    if (other->asked_bytes > asked / 2 && asked < 2 * found->wanted_bytes)
        size = fmax(size, other->asked_bytes);
    for (size_t i = 0; found->holder && i < HEAP_HOLDERS; i++) {
        const struct heap_holder *same = &other->by_touched[i];
        if (same->where == found->holder->where && same->touched_bytes > MIB &&
            found->holder->asked_bytes < 2 * found->holder->touched_bytes)
            size = fmax(size, same->asked_bytes);
    }
    return size;
}

static double typical_of_others(const struct heap_model *model, const struct memory_ruling *found)
{
    double *sizes = NULL;
    size_t count = 0;
    EACH_MEMORY (model, memory)
        if (memory != found->memory)
            *APPEND(sizes, count) = comparable_size(memory, found);
    if (count)
        qsort(sizes, count, sizeof *sizes, by_size);
    double typical = count ? sizes[count / 2] : NAN;
    free(sizes);
    return typical;
}

/* Add up the ranks that share a limit with AT, and choose the one that held most. Returns the one
 * that leaked most, if leaks were what filled the limit. */
static const struct rank_memory *survey(const struct heap_model *model,
                                        const struct rank_memory *at, struct memory_ruling *found)
{
    const struct rank_memory *leakiest = at;
    double leaked = 0, settled = 0;
    found->memory = at;
    EACH_MEMORY (model, memory) {
        if (found->was_refused ? memory != at : memory->host != at->host)
            continue;
        found->sharers++;
        found->all_held_bytes += held_by(memory, found);
        leaked += leaked_by(memory, found);
        settled += memory->settled_bytes;
        if (leaked_by(memory, found) > 0)
            found->all_bytes_per_s += memory->leak.bytes_per_s;
        if (held_by(memory, found) > held_by(found->memory, found))
            found->memory = memory;
        if (leaked_by(memory, found) > leaked_by(leakiest, found))
            leakiest = memory;
    }
    double last_request = found->was_refused ? (double)at->refusal.bytes : 0;
    bool crept_up = !found->was_refused && settled > 0.9 * found->all_held_bytes;
    bool is_cause = leaked > (found->all_held_bytes + last_request) / 4 ||
                    (crept_up && leaked > found->all_held_bytes / 50);
    return leaked > 0 && is_cause ? leakiest : NULL;
}

static enum memory_case judge_without_leak(const struct heap_model *model,
                                           struct memory_ruling *found)
{
    const struct rank_memory *memory = found->memory;
    const struct heap_holder *top = found->was_refused ? memory->by_asked : memory->by_touched;
    double held = found->held_bytes, limit = found->limit_bytes;
    double request = found->was_refused ? (double)memory->refusal.bytes : 0;
    double top_bytes = found->was_refused ? top->asked_bytes : top->touched_bytes;
    found->holder =
        top->where && top_bytes > fmax(fmax(held / 10, limit / 20), request) ? top : NULL;

    double untouched = found->was_refused ? 0 : memory->asked_bytes - memory->touched_bytes;
    if (untouched > ABSURD_TIMES * limit) /* that was reserved, and not meant to be used */
        untouched = top->asked_bytes - top->touched_bytes;
    found->wanted_bytes = held + untouched + request;
    found->typical_bytes = typical_of_others(model, found);

    if (found->was_refused && request > ABSURD_TIMES * limit && request > held) {
        found->holder = NULL;
        return MEMORY_ABSURD;
    }
    if (!found->was_refused) {
        double shared = (double)memory->limit.shared_bytes, mapped = 0;
        EACH_MEMORY (model, other)
            mapped += other->host == memory->host ? other->shared_bytes : 0;
        if (shared > limit / 3 && shared - mapped > found->all_held_bytes / 2)
            return MEMORY_SHARED_FILES;
        if (found->all_held_bytes < limit / 3)
            return MEMORY_STRANGERS;
        if (found->holder && limit > 0 && top->asked_bytes > 8 * ABSURD_TIMES * limit)
            return MEMORY_ABSURD;
    }
    if (held > 2 * found->typical_bytes + 32 * MIB)
        return MEMORY_LOPSIDED;
    return MEMORY_NEEDS_MORE;
}

static void blame(struct verdict *verdict, const struct heap_model *model,
                  const struct memory_ruling *found)
{
    const struct frame *refused = found->was_refused ? found->memory->refusal.where : NULL;
    bool is_ranks = found->kind != MEMORY_SHARED_FILES && found->kind != MEMORY_STRANGERS;
    verdict->where = found->holder && is_ranks ? found->holder->where : refused;
    verdict->rulings[RULE_heap_damaged].holds = verdict->rulings[RULE_try_debugger].holds = false;
    if (found->was_refused)
        return;
    /* These would speak of the rank that was killed as the one at fault. */
    verdict->rulings[RULE_sigkill].holds = verdict->rulings[RULE_rank_failed].holds = false;
    verdict->outcome = OUTCOME_KILLED;
    struct rankset involved = verdict->ended_after;
    rankset_add_all(&involved, &verdict->at_fault);
    rankset_clear(&verdict->at_fault);
    verdict->ended_after = (struct rankset){0};
    verdict->first_rank = is_ranks ? found->memory->rank : found->victim;
    EACH_MEMORY (model, memory) {
        bool leaks_too = found->kind == MEMORY_LEAK &&
                         memory->leak.holder.where == verdict->where &&
                         leaked_by(memory, found) > leaked_by(found->memory, found) / 2;
        bool needs_too = found->kind == MEMORY_NEEDS_MORE && memory->host == found->memory->host;
        if (memory->rank == verdict->first_rank || leaks_too || needs_too)
            rankset_add(&verdict->at_fault, memory->rank);
    }
    for (int32_t rank = -1; (rank = rankset_next(&involved, rank)) >= 0;)
        if (!rankset_has(&verdict->at_fault, rank))
            rankset_add(&verdict->ended_after, rank);
    rankset_clear(&involved);
}

bool rule_out_of_memory(struct verdict *verdict, struct ruling *ruling)
{
    const double LATELY_S = 2;
    const struct heap_model *model = profile_heap(verdict->profile);
    if (!model || verdict->outcome == OUTCOME_OK)
        return false;
    struct memory_ruling found = {.victim = -1};
    const struct ending *first = verdict_first(verdict);
    const struct rank_memory *at = find_killed(verdict, model, &found);
    if (!at) {
        at = first && verdict->rulings[RULE_rank_failed].holds ? heap_rank(model, first->rank)
                                                               : NULL;
        if (!at || !at->refusal.bytes)
            return false;
        found = (struct memory_ruling){.was_refused = true, .victim = at->rank, .memory = at};
    }
    if (found.was_refused && !died_of_refusal(verdict, first, &at->refusal)) {
        if (at->refusal.recovered || at->refusal.ran_on_s > LATELY_S)
            return false;
        found.kind = MEMORY_PERHAPS;
    } else {
        const struct rank_memory *leakiest = survey(model, at, &found);
        found.limit_bytes = found.was_refused && at->refusal.address_limit > 0
                                ? at->refusal.address_limit
                                : (double)at->limit.limit_bytes;
        found.memory = leakiest ? leakiest : found.memory;
        found.held_bytes = held_by(found.memory, &found);
        found.holder = &found.memory->leak.holder;
        found.kind = leakiest ? MEMORY_LEAK : judge_without_leak(model, &found);
        blame(verdict, model, &found);
    }
    *ruling = (struct ruling){.detail = xcalloc(1, sizeof found), .release = free};
    *(struct memory_ruling *)ruling->detail = found;
    return true;
}

bool out_of_memory_is_cause(const struct verdict *verdict)
{
    const struct memory_ruling *found = verdict->rulings[RULE_out_of_memory].detail;
    return found && found->kind != MEMORY_PERHAPS;
}
