/* The log is replayed as an MPI may run it that buffers no send, and whose collectives all wait for
 * every member. If ranks then wait for each other in a circle, the program depends on luck. */
#include "analysis/misuse/log.h"

#include "common/memory.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_NAMED = 4 };

struct replay {
    const struct event_log *log;
    uint32_t *at;      /* by rank: the event that it has begun */
    uint32_t *missing; /* by a collective's first event: members that have not begun it */
    int32_t *ready;    /* ranks that may be able to go on */
    bool *is_ready;
    size_t ready_count;
};

static void wake(struct replay *replay, int32_t rank)
{
    if (!replay->is_ready[rank])
        replay->ready[replay->ready_count++] = rank;
    replay->is_ready[rank] = true;
}

static bool has_begun(const struct replay *replay, uint32_t id)
{
    return replay->at[replay->log->events[id].rank] >= id;
}

/* The send, receive or collective that must finish before the event ID can, or NULL. */
static const struct event *awaited_by(const struct event_log *log, uint32_t id)
{
    const struct event *event = &log->events[id];
    if (!(event->record.flags & LOGGED_BLOCKS))
        return NULL;
    if (event->record.kind == LOGGED_COMPLETION)
        event = &log->events[event->partner];
    return event->record.kind && !(event->record.flags & (LOGGED_BUFFERED | LOGGED_CANCELLED))
               ? event
               : NULL;
}

static bool can_finish(const struct replay *replay, uint32_t id)
{
    const struct event *event = awaited_by(replay->log, id);
    if (!event || event->record.kind > LOGGED_COLLECTIVE)
        return true;
    if (event->record.kind == LOGGED_COLLECTIVE)
        return !replay->missing[event->partner];
    return event->partner && has_begun(replay, event->partner);
}

static void begin(struct replay *replay, uint32_t id)
{
    const struct event *events = replay->log->events, *event = &events[id];
    if (event->record.kind == LOGGED_COLLECTIVE && !--replay->missing[event->partner])
        for (uint32_t other = event->next; other != id; other = events[other].next)
            wake(replay, events[other].rank);
    else if (event->record.kind <= LOGGED_RECEIVE && event->partner)
        wake(replay, events[event->partner].rank);
}

static void run(struct replay *replay)
{
    const struct event_log *log = replay->log;
    for (uint32_t id = 1; id < log->count; id++)
        replay->missing[log->events[id].partner] +=
            log->events[id].record.kind == LOGGED_COLLECTIVE;
    for (size_t rank = 0; rank < log->rank_count; rank++) {
        replay->at[rank] = log->ranks[rank].first;
        wake(replay, (int32_t)rank);
        if (log->ranks[rank].first < log->ranks[rank].end)
            begin(replay, log->ranks[rank].first);
    }
    while (replay->ready_count) {
        int32_t rank = replay->ready[--replay->ready_count];
        uint32_t *at = &replay->at[rank], end = log->ranks[rank].end;
        replay->is_ready[rank] = false;
        while (*at < end && can_finish(replay, *at))
            if (++*at < end)
                begin(replay, *at);
    }
}

/* With other timing such a receive could take another message, and so free its sender. */
static bool has_open_wildcard(const struct replay *replay, int32_t rank)
{
    for (uint32_t id = replay->log->ranks[rank].first; id <= replay->at[rank]; id++) {
        const struct event *event = &replay->log->events[id];
        if (event->record.kind == LOGGED_RECEIVE && event->record.flags & LOGGED_ANY_SOURCE &&
            !(event->partner && has_begun(replay, event->partner)))
            return true;
    }
    return false;
}

/* The rank that RANK surely waits for, or -1. */
static int32_t blocker_of(const struct replay *replay, int32_t rank)
{
    const struct event_log *log = replay->log;
    uint32_t id = replay->at[rank];
    const struct event *event = id < log->ranks[rank].end ? awaited_by(log, id) : NULL;
    if (!event || !event->partner ||
        (event->record.flags | log->events[id].record.flags) & LOGGED_BY_CHANCE ||
        has_open_wildcard(replay, rank))
        return -1;
    if (event->record.kind != LOGGED_COLLECTIVE)
        return log->events[event->partner].rank;
    for (const struct event *other = &log->events[event->next]; other != event;
         other = &log->events[other->next])
        if (!has_begun(replay, (uint32_t)(other - log->events)))
            return other->rank;
    return -1;
}

static void report_circle(const struct replay *replay, struct reports *reports,
                          const int32_t *blockers, int32_t start)
{
    /* A send is the line to change, if there is one. */
    int32_t rank = start, first = -1;
    do {
        if (awaited_by(replay->log, replay->at[rank])->record.kind == LOGGED_SEND &&
            (first < 0 || rank < first))
            first = rank;
    } while ((rank = blockers[rank]) != start);
    bool has_send = first >= 0;
    first = rank = has_send ? first : start;
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct rankset ranks = {0};
    int count = 0;
    do {
        if (count++ < MOST_NAMED)
            fprintf(out, "%srank %d's %s waits for rank %d", count > 1 ? "; " : "", rank,
                    CALL_AT(awaited_by(replay->log, replay->at[rank])->site), blockers[rank]);
        rankset_add(&ranks, rank);
    } while ((rank = blockers[rank]) != first);
    fclose(out);
    struct report *report =
        reports_add(reports, "mpi_hidden_deadlock", first,
                    awaited_by(replay->log, replay->at[first])->site, NO_SITE,
                    "A hidden deadlock: %s%s. The run got past it only because %s, so it can hang "
                    "with larger messages or another MPI.",
                    text, count > MOST_NAMED ? "; and so on" : "",
                    has_send ? "MPI buffered a send" : "a collective returned early");
    rankset_add_all(&report->ranks, &ranks);
    report->names_all_ranks = count <= MOST_NAMED && rankset_size(&report->ranks) == count;
    rankset_clear(&ranks);
    free(text);
}

void replay_find_deadlock(const struct event_log *log, struct reports *reports)
{
    size_t ranks = log->rank_count;
    struct replay replay = {log,
                            xcalloc(ranks, sizeof *replay.at),
                            xcalloc(log->count, sizeof *replay.missing),
                            xcalloc(ranks, sizeof *replay.ready),
                            xcalloc(ranks, sizeof *replay.is_ready),
                            0};
    run(&replay);
    int32_t *blockers = xcalloc(ranks, sizeof *blockers), *walks = xcalloc(ranks, sizeof *walks);
    for (int32_t start = 0; (size_t)start < ranks; start++) {
        int32_t rank = start;
        for (; rank >= 0 && !walks[rank]; rank = blockers[rank]) {
            walks[rank] = start + 1;
            blockers[rank] = blocker_of(&replay, rank);
        }
        if (rank >= 0 && walks[rank] == start + 1)
            report_circle(&replay, reports, blockers, rank);
    }
    free(blockers);
    free(walks);
    free(replay.at);
    free(replay.missing);
    free(replay.ready);
    free(replay.is_ready);
}
