/* Most receives from MPI_ANY_SOURCE are meant to race. One does harm if it could have taken a
 * message that another receive asks for by its source or tag, or that does not fit it. */
#include "analysis/misuse/log.h"

#include "common/memory.h"

#include <stdlib.h>

enum { LATER_RECEIVES = 64, MOST_STEPS = 1 << 25 };

struct search {
    const struct event_log *log;
    uint32_t *after; /* by rank: its first event that may depend on the receive; 0 for none */
    uint32_t *work;  /* events from which that is still to be followed */
    size_t work_count, work_room;
    int32_t *reached;
    size_t reached_count;
    int64_t steps;
};

static void push(struct search *search, uint32_t id)
{
    if (search->work_count == search->work_room)
        *APPEND(search->work, search->work_room) = 0;
    search->work[search->work_count++] = id;
}

static bool is_synchronous(const struct event *send)
{
    return mpi_call_info(send->record.call)->traits & IS_SYNCHRONOUS;
}

/* Follow the events from ID on, up to those that have been followed already. */
static void follow(struct search *search, uint32_t id)
{
    const struct event *events = search->log->events;
    int32_t rank = events[id].rank;
    uint32_t end = search->after[rank] ? search->after[rank] : search->log->ranks[rank].end;
    if (id >= end)
        return;
    if (!search->after[rank])
        search->reached[search->reached_count++] = rank;
    search->after[rank] = id;
    for (search->steps += end - id; id < end; id++) {
        const struct event *event = &events[id];
        if (event->record.kind == LOGGED_COLLECTIVE)
            push(search, event->next);
        else if (event->partner &&
                 (event->record.kind == LOGGED_SEND || (event->record.kind == LOGGED_RECEIVE &&
                                                        is_synchronous(&events[event->partner]))))
            push(search, event->partner);
    }
}

/* May SEND have had to wait until the event FROM was over? Where there is doubt, it may. */
static bool may_follow(struct search *search, uint32_t from, uint32_t send)
{
    const struct event *events = search->log->events;
    int32_t sender = events[send].rank;
    search->work_count = 0;
    if (from + 1 < search->log->ranks[events[from].rank].end)
        push(search, from + 1);
    if (events[from].record.kind == LOGGED_RECEIVE && is_synchronous(&events[events[from].partner]))
        push(search, events[from].partner);
    bool follows = false;
    while (search->work_count && !follows) {
        follow(search, search->work[--search->work_count]);
        follows =
            search->steps > MOST_STEPS || (search->after[sender] && search->after[sender] <= send);
    }
    while (search->reached_count)
        search->after[search->reached[--search->reached_count]] = 0;
    return follows;
}

static const char *harm_of(const struct event *wildcard, const struct event *taken,
                           const struct event *later, const struct event *send)
{
    struct type_difference difference;
    /* If the two messages changed places, could the later receive take the other? */
    uint16_t flags = later->record.flags;
    bool could_swap = flags & LOGGED_ANY_SOURCE &&
                      (flags & LOGGED_ANY_TAG || taken->record.tag == later->record.tag);
    if (!could_swap && !(flags & LOGGED_BY_CHANCE))
        return "would then wait for in vain";
    if (send->record.bytes > wildcard->record.bytes ||
        datatypes_differ(wildcard->type, send->type, send->record.bytes, &difference))
        return "expects, and whose size or type does not fit";
    return NULL;
}

static void check_wildcard(struct search *search, struct reports *reports, uint32_t id)
{
    const struct event *events = search->log->events, *wildcard = &events[id];
    const struct event *taken = &events[wildcard->partner];
    uint32_t end = search->log->ranks[wildcard->rank].end;
    for (uint32_t at = id + 1; at < end && at <= id + LATER_RECEIVES; at++) {
        const struct event *later = &events[at], *send = &events[later->partner];
        if (later->record.kind != LOGGED_RECEIVE || !later->partner ||
            later->record.comm != wildcard->record.comm || send->rank == taken->rank ||
            (!(wildcard->record.flags & LOGGED_ANY_TAG) &&
             send->record.tag != wildcard->record.tag))
            continue;
        const char *harm = harm_of(wildcard, taken, later, send);
        if (!harm ||
            may_follow(search, is_synchronous(taken) ? id : wildcard->done, later->partner))
            continue;
        reports_add(
            reports, "mpi_wildcard_race", wildcard->rank, wildcard->site, later->site,
            "Messages race: rank %d's %s receives from MPI_ANY_SOURCE, and got rank %d's message. "
            "In another run it can get the message of rank %d's %s, which the %s %s.",
            wildcard->rank, CALL_AT(wildcard->site), taken->rank, send->rank, CALL_AT(send->site),
            CALL_AT(later->site), harm);
        return;
    }
}

void races_find(const struct event_log *log, struct reports *reports)
{
    /* Locks on windows, and ranks with no log, can order messages in ways that are not seen here.
     */
    for (size_t id = 1; id < log->count; id++)
        if (log->events[id].record.kind == LOGGED_ACCESS &&
            !(log->events[id].record.flags & LOGGED_IN_FENCE))
            return;
    if (log->has_unlogged_order)
        return;
    struct search search = {.log = log,
                            .after = xcalloc(log->rank_count, sizeof *search.after),
                            .reached = xcalloc(log->rank_count, sizeof *search.reached)};
    for (uint32_t id = 1; id < log->count && search.steps < MOST_STEPS; id++) {
        const struct event *event = &log->events[id];
        /* Near the end of a log that was cut, what orders the messages may be missing. */
        if (event->record.kind == LOGGED_RECEIVE && event->record.flags & LOGGED_ANY_SOURCE &&
            !(event->record.flags & LOGGED_BY_CHANCE) && event->partner && event->done &&
            (!log->cut.range_count || id - log->ranks[event->rank].first < log->shortest_cut / 2))
            check_wildcard(&search, reports, id);
    }
    free(search.after);
    free(search.reached);
    free(search.work);
}
