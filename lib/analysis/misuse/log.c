#include "analysis/misuse/log.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdlib.h>

/* For the whole job. Each rank has an equal share. */
enum { MOST_EVENTS = 1 << 21, MOST_CHANNELS = 1 << 19 };

struct site_cache {
    struct symbols *symbols;
    const struct view *view;
    struct {
        uint64_t code;
        struct call_site site;
    } sites[256];
};

static struct call_site site_of(struct site_cache *cache, uint64_t code, uint16_t call)
{
    size_t at = hash_number(0, code) % COUNT_OF(cache->sites);
    if (cache->sites[at].code != code || cache->sites[at].site.call != call) {
        cache->sites[at].code = code;
        cache->sites[at].site = call_site_of(cache->symbols, cache->view, code, call);
    }
    return cache->sites[at].site;
}

static struct event event_of(struct site_cache *cache, const struct rank_log *own,
                             struct logged_record record)
{
    bool has_type = VIEW_GET(cache->view, datatype, record.datatype);
    return (struct event){record, site_of(cache, record.site, record.call),
                          has_type ? &own->types[record.datatype - 1] : NULL,
                          .rank = cache->view->rank.rank};
}

static void add_events(struct event_log *log, struct rank_log *own, struct site_cache *cache)
{
    const struct view *view = cache->view;
    uint32_t count = VIEW_COUNT(view, logged), share = MOST_EVENTS / log->rank_count;
    if (count > share || checks_flags(view) & CHECKS_EVENTS_CUT) {
        count = count < share ? count : share;
        if (!log->cut.range_count || count < log->shortest_cut)
            log->shortest_cut = count;
        rankset_add(&log->cut, view->rank.rank);
    }
    own->first = (uint32_t)log->count;
    for (uint32_t i = 0; i < count; i++) {
        const struct logged_record *record = &VIEW_RECORDS(view, logged)[i];
        uint32_t id = (uint32_t)log->count;
        struct event *event = APPEND(log->events, log->count);
        *event = event_of(cache, own, *record);
        event->done = record->flags & LOGGED_BLOCKS ? id : 0;
        event->next = id;
        if (record->kind == LOGGED_COMPLETION && record->detail && record->detail <= i) {
            event->partner = own->first + record->detail - 1;
            log->events[event->partner].done = id;
        }
        /* A receive that never completed has still taken its message, unless it was cancelled. */
        bool is_open = record->kind == LOGGED_RECEIVE && !(record->flags & LOGGED_ARRIVED);
        if (is_open && checks_flags(view) & CHECKS_MESSAGES_UNSURE)
            event->record.peer = PEER_UNKNOWN;
    }
    own->end = (uint32_t)log->count;
}

void event_log_add_rank(struct event_log *log, struct symbols *symbols, const struct view *view)
{
    int32_t rank = view->rank.rank;
    if (!log->rank_count && view->rank.ranks > 0 && view->rank.ranks <= RANK_LIMIT) {
        log->ranks = xcalloc(log->rank_count = (size_t)view->rank.ranks, sizeof *log->ranks);
        APPEND(log->events, log->count)->rank = -1;
    }
    if (!log->ranks || rank < 0 || (size_t)rank >= log->rank_count || log->ranks[rank].types)
        return;
    struct rank_log *own = &log->ranks[rank];
    struct site_cache cache = {.symbols = symbols, .view = view};
    own->types = xcalloc(VIEW_COUNT(view, datatype) + 1, sizeof *own->types);
    VIEW_EACH (view, datatype, type)
        own->types[VIEW_ID(view, datatype, type) - 1] = *type;
    log->has_unlogged_order |= checks_flags(view) & (CHECKS_UNLOGGED_ORDER | CHECKS_UNORDERED);
    if (checks_flags(view) & CHECKS_UNORDERED)
        rankset_add(&log->unordered, rank);
    else
        add_events(log, own, &cache);
    if (view->tables[TABLE_channel].dropped ||
        VIEW_COUNT(view, channel) > MOST_CHANNELS / log->rank_count)
        return;
    VIEW_EACH (view, channel, channel)
        *APPEND(log->channels, log->channel_count) = event_of(
            &cache, own,
            (struct logged_record){.kind = channel->receives ? LOGGED_RECEIVE : LOGGED_SEND,
                                   .site = channel->site,
                                   .call = channel->call,
                                   .comm = channel->comm,
                                   .peer = channel->peer,
                                   .tag = channel->tag,
                                   .bytes = channel->bytes,
                                   .datatype = channel->datatype});
}

/* Lists of events by a key, each in the order of `events`. */
struct queues {
    struct pair_index ids;
    uint32_t *heads, *links; /* 1 + a place, or 0 */
};

static uint64_t channel_key(const struct event *event)
{
    bool sends = event->record.kind == LOGGED_SEND;
    uint32_t from = sends ? event->rank : event->record.peer,
             to = sends ? event->record.peer : event->rank;
    return hash_number(event->record.comm, (uint64_t)from << 32 | to);
}

static struct queues queue_up(const struct event *events, size_t count, enum logged_kind kind)
{
    struct queues queues = {.heads = xcalloc(count + 1, sizeof(uint32_t)),
                            .links = xcalloc(count + 1, sizeof(uint32_t))};
    for (size_t at = count; at--;)
        if (events[at].record.kind == kind) {
            uint32_t id = pair_index_add(&queues.ids, channel_key(&events[at]),
                                         (uint32_t)events[at].record.tag);
            queues.links[at] = queues.heads[id];
            queues.heads[id] = (uint32_t)at + 1;
        }
    return queues;
}

static uint32_t *head_for(const struct queues *queues, const struct event *event)
{
    uint32_t id = pair_index_find(&queues->ids, channel_key(event), (uint32_t)event->record.tag);
    return id != INDEX_ABSENT && queues->heads[id] ? &queues->heads[id] : NULL;
}

static void queues_clear(struct queues *queues)
{
    pair_index_clear(&queues->ids);
    free(queues->heads);
    free(queues->links);
}

static void compare_types(struct reports *reports, const struct event *send,
                          const struct event *receive)
{
    struct type_difference difference;
    if (datatypes_differ(receive->type, send->type, send->record.bytes, &difference))
        reports_add(
            reports, "mpi_type_mismatch", receive->rank, receive->site, send->site,
            "Types differ: rank %d's %s receives %s, where rank %d's %s sends %s, at byte %" PRIu64
            " of the message.",
            receive->rank, CALL_AT(receive->site), basic_type(difference.ours.basic)->name,
            send->rank, CALL_AT(send->site), basic_type(difference.theirs.basic)->name,
            difference.at);
}

/* MPI pairs the messages of one sender, communicator and tag in the order of posting. */
static void match_messages(struct event_log *log, struct reports *reports)
{
    struct queues sends = queue_up(log->events, log->count, LOGGED_SEND);
    for (size_t rank = 0; rank < log->rank_count; rank++)
        for (uint32_t id = log->ranks[rank].first; id < log->ranks[rank].end; id++) {
            struct event *receive = &log->events[id];
            if (receive->record.kind != LOGGED_RECEIVE || receive->record.flags & LOGGED_CANCELLED)
                continue;
            if (receive->record.peer < 0 || receive->record.tag == TAG_ANY)
                break; /* it may have taken any of them */
            uint32_t *head = head_for(&sends, receive);
            if (!head)
                continue;
            receive->partner = *head - 1;
            *head = sends.links[receive->partner];
            log->events[receive->partner].partner = id;
            compare_types(reports, &log->events[receive->partner], receive);
        }
    queues_clear(&sends);
}

static void match_collectives(struct event_log *log)
{
    struct pair_index instances = {0};
    uint32_t *firsts = xcalloc(log->count + 1, sizeof *firsts);
    for (uint32_t id = 1; id < log->count; id++) {
        if (log->events[id].record.kind != LOGGED_COLLECTIVE)
            continue;
        uint32_t *first = &firsts[pair_index_add(&instances, log->events[id].record.comm, 0)];
        *first = *first ? *first : id;
        log->events[id].partner = *first;
        log->events[id].next = log->events[*first].next;
        log->events[*first].next = id;
    }
    pair_index_clear(&instances);
    free(firsts);
}

/* Past the end of the events, a send is surely wrong if no receive of its channel could take it. */
static void match_channels(const struct event_log *log, const struct deliveries *deliveries,
                           struct reports *reports)
{
    struct queues receives = queue_up(log->channels, log->channel_count, LOGGED_RECEIVE);
    for (size_t i = 0; i < log->channel_count; i++) {
        const struct event *send = &log->channels[i];
        const uint32_t *head = send->record.kind == LOGGED_SEND ? head_for(&receives, send) : NULL;
        if (!head || !deliveries_are_complete(deliveries, send->record.peer))
            continue;
        struct type_difference difference = {0};
        uint32_t at = *head;
        while (at && datatypes_differ(log->channels[at - 1].type, send->type, send->record.bytes,
                                      &difference))
            at = receives.links[at - 1];
        if (!at && !receives.links[*head - 1])
            compare_types(reports, send, &log->channels[*head - 1]);
        else if (!at)
            reports_add(
                reports, "mpi_type_mismatch", send->rank, send->site, NO_SITE,
                "Types differ: rank %d's %s sends %s, and none of rank %d's receives with its tag "
                "takes that.",
                send->rank, CALL_AT(send->site), basic_type(difference.theirs.basic)->name,
                send->record.peer);
    }
    queues_clear(&receives);
}

void event_log_match(struct event_log *log, const struct deliveries *deliveries,
                     struct reports *reports)
{
    match_messages(log, reports);
    match_collectives(log);
    if (log->cut.range_count || log->unordered.range_count)
        match_channels(log, deliveries, reports);
}

void event_log_clear(struct event_log *log)
{
    for (size_t rank = 0; rank < log->rank_count; rank++)
        free(log->ranks[rank].types);
    free(log->ranks);
    free(log->events);
    free(log->channels);
    rankset_clear(&log->cut);
    rankset_clear(&log->unordered);
    *log = (struct event_log){0};
}
