/* One-sided calls that leave their window, or that conflict with nothing to order them. */
#include "analysis/misuse/log.h"

#include "common/memory.h"
#include "common/sort.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct access {
    uint64_t epoch; /* with its window and target */
    int64_t low, high;
    const struct event *event;
    bool is_across_ranks; /* `epoch` is then the time since a collective */
};

static int by_place(const void *left, const void *right)
{
    const struct access *a = left, *b = right;
    int order = SMALLER_FIRST(a->epoch, b->epoch);
    order = order ? order : SMALLER_FIRST(a->low, b->low);
    return order ? order : SMALLER_FIRST(a->event, b->event);
}

static bool can_conflict(const struct access *one, const struct access *other)
{
    uint16_t a = one->event->record.flags, b = other->event->record.flags;
    if (one->is_across_ranks && one->event->rank == other->event->rank)
        return false;
    /* Two buffers of one rank are compared where it runs. */
    return (a | b) & LOGGED_WRITES && !(a & b & (LOGGED_ATOMIC | LOGGED_OWN_BUFFER));
}

static struct phrase access_phrase(const struct event *event)
{
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%srank %d's %.200s",
             event->record.flags & LOGGED_OWN_BUFFER ? "the local buffer of " : "", event->rank,
             CALL_AT(event->site));
    return phrase;
}

static void report_conflict(struct reports *reports, const struct access *access,
                            const struct event *other)
{
    const struct event *event = access->event;
    reports_add(reports, "mpi_access_conflict", event->rank, event->site, other->site,
                "One-sided calls conflict: %s and %s both reach byte %" PRId64
                " of rank %d's window %s, so the result is undefined.",
                access_phrase(event).text, access_phrase(other).text, access->low,
                event->record.peer,
                access->is_across_ranks ? "under shared locks, with nothing to order them"
                                        : "in the same epoch");
}

static void find_conflicts(struct reports *reports, struct access *accesses, size_t count)
{
    /* Of each sort of access so far in the epoch, the one that reaches furthest. */
    const struct access *furthest[4] = {0};
    SORT(accesses, count, by_place);
    for (size_t i = 0; i < count; i++) {
        const struct access *access = &accesses[i];
        const struct event *event = access->event;
        for (size_t sort = 0; sort < COUNT_OF(furthest); sort++) {
            const struct access *other = furthest[sort];
            if (other && other->epoch != access->epoch)
                other = furthest[sort] = NULL;
            if (other && other->high > access->low && can_conflict(access, other))
                report_conflict(reports, access, other->event);
        }
        const struct access **own = &furthest[(event->record.flags & LOGGED_WRITES ? 2 : 0) +
                                              (event->record.flags & LOGGED_ATOMIC ? 1 : 0)];
        if (!*own || access->high > (*own)->high)
            *own = access;
    }
}

static struct access place_of(const struct event *event, const struct event *window)
{
    const struct logged_record *record = &event->record;
    uint64_t owner = record->flags & LOGGED_IN_FENCE ? UINT32_MAX : (uint32_t)event->rank;
    uint64_t low = (uint64_t)record->place * window->record.detail + (uint64_t)record->offset;
    return (struct access){hash_number(hash_number(record->comm, (uint32_t)record->peer),
                                       owner << 32 | record->detail),
                           (int64_t)low, (int64_t)(low + record->bytes), event, false};
}

/* Shared locks keep no rank out, so only messages, collectives and flags in a window can order the
 * accesses of two ranks. Follow one rank from FIRST to its next collective, whose id is returned.
 * Its accesses that none of these can order get, in PHASES, the collective that came before. */
static uint32_t mark_phase(const struct event_log *log, uint32_t first, uint32_t end,
                           uint64_t *phases)
{
    const struct event *events = log->events, *latest_write = NULL;
    uint32_t last = first + 1;
    bool has_message = false;
    for (; last < end && events[last].record.kind != LOGGED_COLLECTIVE; last++)
        has_message |= events[last].record.kind <= LOGGED_COMPLETION;
    /* Where the log ends first, what came next is not known. */
    if (has_message || last == end || events[first].record.kind != LOGGED_COLLECTIVE)
        return last;
    for (uint32_t id = last - 1; id > first; id--) {
        const struct logged_record *record = &events[id].record;
        if (record->kind != LOGGED_ACCESS)
            continue;
        if (latest_write && (latest_write->record.comm != record->comm ||
                             latest_write->record.detail != record->detail))
            break;
        if (record->flags & LOGGED_SHARED_LOCK)
            phases[id] = events[first].record.comm;
        if (record->flags & LOGGED_WRITES && !(record->flags & LOGGED_OWN_BUFFER))
            latest_write = &events[id];
    }
    return last;
}

/* By event; 0 for one that is not to be compared with those of other ranks. */
static uint64_t *find_phases(const struct event_log *log)
{
    uint64_t *phases = xcalloc(log->count, sizeof *phases);
    for (size_t rank = 0; rank < log->rank_count && !log->has_unlogged_order; rank++)
        for (uint32_t id = log->ranks[rank].first, end = log->ranks[rank].end; id < end;)
            id = mark_phase(log, id, end, phases);
    return phases;
}

void accesses_check(const struct event_log *log, struct reports *reports)
{
    struct pair_index ids = {0};
    uint32_t *windows = NULL;
    struct access *accesses = NULL;
    size_t count = 0, window_count = 0;
    for (uint32_t id = 1; id < log->count; id++)
        if (log->events[id].record.kind == LOGGED_WINDOW &&
            pair_index_add(&ids, log->events[id].record.comm, (uint32_t)log->events[id].rank) ==
                window_count)
            *APPEND(windows, window_count) = id;
    uint64_t *phases = windows ? find_phases(log) : NULL;
    for (uint32_t id = 1; windows && id < log->count; id++) {
        const struct event *event = &log->events[id];
        uint32_t known =
            event->record.kind == LOGGED_ACCESS
                ? pair_index_find(&ids, event->record.comm, (uint32_t)event->record.peer)
                : INDEX_ABSENT;
        if (known == INDEX_ABSENT)
            continue;
        const struct event *window = &log->events[windows[known]];
        struct access access = place_of(event, window);
        if (access.low < 0 || (uint64_t)access.high > window->record.bytes) {
            reports_add(reports, "mpi_outside_window", event->rank, event->site, window->site,
                        "On " RANKS ", the %s reaches bytes %" PRId64 " to %" PRId64
                        " of rank %d's window, but the %s made that window only %" PRIu64
                        " bytes long.",
                        CALL_AT(event->site), access.low, access.high, event->record.peer,
                        CALL_AT(window->site), window->record.bytes);
        } else if (!(event->record.flags & LOGGED_HAS_GAPS)) {
            *APPEND(accesses, count) = access;
            access.epoch = hash_number(hash_number(phases[id], event->record.comm),
                                       (uint32_t)event->record.peer);
            access.is_across_ranks = true;
            if (phases[id])
                *APPEND(accesses, count) = access;
        }
    }
    find_conflicts(reports, accesses, count);
    pair_index_clear(&ids);
    free(phases);
    free(windows);
    free(accesses);
}
