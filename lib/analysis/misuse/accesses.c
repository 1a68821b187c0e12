/* One-sided calls that leave their window, or that conflict within one epoch. */
#include "analysis/misuse/log.h"

#include "common/memory.h"
#include "common/sort.h"

#include <inttypes.h>
#include <stdlib.h>

struct access {
    uint64_t epoch; /* with its window and target */
    int64_t low, high;
    const struct event *event;
};

static int by_place(const void *left, const void *right)
{
    const struct access *a = left, *b = right;
    int order = SMALLER_FIRST(a->epoch, b->epoch);
    order = order ? order : SMALLER_FIRST(a->low, b->low);
    return order ? order : SMALLER_FIRST(a->event, b->event);
}

static bool can_conflict(uint16_t a, uint16_t b)
{
    return (a | b) & LOGGED_WRITES && !(a & b & LOGGED_ATOMIC);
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
            if (other && other->high > access->low &&
                can_conflict(event->record.flags, other->event->record.flags))
                reports_add(reports, "mpi_access_conflict", event->rank, event->site,
                            other->event->site,
                            "One-sided calls conflict: rank %d's %s and rank %d's %s both reach "
                            "byte %" PRId64 " of rank %d's window in one epoch.",
                            event->rank, CALL_AT(event->site), other->event->rank,
                            CALL_AT(other->event->site), access->low, event->record.peer);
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
                           (int64_t)low, (int64_t)(low + record->bytes), event};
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
        if (access.low < 0 || (uint64_t)access.high > window->record.bytes)
            reports_add(reports, "mpi_outside_window", event->rank, event->site, window->site,
                        "On " RANKS ", the %s reaches bytes %" PRId64 " to %" PRId64
                        " of rank %d's window, "
                        "but the %s gave it only %" PRIu64 ".",
                        CALL_AT(event->site), access.low, access.high, event->record.peer,
                        CALL_AT(window->site), window->record.bytes);
        else if (!(event->record.flags & LOGGED_HAS_GAPS))
            *APPEND(accesses, count) = access;
    }
    find_conflicts(reports, accesses, count);
    pair_index_clear(&ids);
    free(windows);
    free(accesses);
}
