#include "analysis/misuse/deliveries.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* In a job that was stopped, fewer messages than PILE may just be under way. */
enum { PILE = 100, MOST_INBOXES = 256, MOST_LINKS = 1 << 16, MOST_TRUNCATIONS = 256 };

struct truncation {
    struct call_site site;
    int32_t rank, peer, tag;
    uint64_t room;
    bool is_sure; /* it is the only receive that can have failed */
};

struct known_send {
    struct call_site site;
    int32_t tag;
    uint32_t number; /* among those to its peer; 0 if that is not known */
    uint64_t bytes;
};

struct link {
    int32_t from, to;
    bool is_sender_sure;
    uint32_t sent, received, sent_tags, received_tags; /* all wrap around */
    uint64_t received_tag_bits;
    struct known_send *sends; /* the latest, and the largest */
    struct sending_line {
        struct call_site site;
        uint64_t tags;
    } * lines;
    size_t send_count, line_count;
};

static struct inbox *inbox_of(const struct deliveries *all, int32_t rank)
{
    return rank >= 0 && (size_t)rank < all->inbox_count ? &all->inboxes[rank] : NULL;
}

static bool has_stopped(const struct view *view)
{
    return view->rank.state != RANK_RUNNING || VIEW_COUNT(view, stop);
}

static bool are_counts_sure(const struct view *view)
{
    return !(checks_flags(view) & CHECKS_MESSAGES_UNSURE) && !view->tables[TABLE_peer].dropped &&
           !view->tables[TABLE_request].dropped && !view->tables[TABLE_activity].dropped;
}

void deliveries_add_rank(struct deliveries *all, struct symbols *symbols, const struct view *view)
{
    if (!all->inboxes && view->rank.ranks > 0 && view->rank.ranks <= RANK_LIMIT)
        all->inboxes = xcalloc(all->inbox_count = (size_t)view->rank.ranks, sizeof *all->inboxes);
    struct inbox *own = inbox_of(all, view->rank.rank), *inbox;
    if (!own)
        return;
    own->has_finished = has_finished(view);
    own->is_sure = are_counts_sure(view) && (own->has_finished || has_stopped(view));
    VIEW_EACH (view, peer, peer) {
        own->waiting = (int32_t)((uint32_t)own->waiting - peer->receives_finished);
        if ((inbox = inbox_of(all, peer->rank)))
            inbox->waiting = (int32_t)((uint32_t)inbox->waiting + peer->sends_begun);
    }
    VIEW_EACH (view, request, request) {
        enum mpi_kind kind =
            request->started.call ? mpi_call_info(request->started.call)->kind : KIND_UNKNOWN;
        own->posted += kind == KIND_RECEIVE || kind == KIND_SENDRECV;
    }
    VIEW_EACH (view, misuse, record)
        if (record->kind == MISUSE_TRUNCATED && all->truncation_count < MOST_TRUNCATIONS) {
            *APPEND(all->truncations, all->truncation_count) =
                (struct truncation){call_site_of(symbols, view, record->site, record->call),
                                    view->rank.rank,
                                    record->peer,
                                    record->tag,
                                    record->size,
                                    record->other_size == 1};
            own->is_wanted = true;
        }
}

static bool has_unreceived(const struct inbox *inbox)
{
    return inbox->is_sure &&
           inbox->waiting > (int64_t)inbox->posted + (inbox->has_finished ? 0 : PILE);
}

bool deliveries_are_complete(const struct deliveries *all, int32_t rank)
{
    const struct inbox *inbox = inbox_of(all, rank);
    return inbox && inbox->is_sure && inbox->has_finished && !inbox->waiting;
}

bool deliveries_end(struct deliveries *all)
{
    size_t wanted = 0;
    for (size_t rank = 0; rank < all->inbox_count && wanted < MOST_INBOXES; rank++)
        wanted += all->inboxes[rank].is_wanted |= has_unreceived(&all->inboxes[rank]);
    return wanted;
}

static struct link *link_of(struct deliveries *all, int32_t from, int32_t to)
{
    const struct inbox *inbox = inbox_of(all, to);
    if (!inbox || !inbox->is_wanted || !inbox_of(all, from))
        return NULL;
    struct link *link = map_find(&all->links, (uint32_t)from, (uint32_t)to);
    if (!link && all->links.count < MOST_LINKS) {
        *map_slot(&all->links, (uint32_t)from, (uint32_t)to) = link = xcalloc(1, sizeof *link);
        *link = (struct link){.from = from, .to = to};
    }
    return link;
}

static void add_send(struct link *link, struct symbols *symbols, const struct view *view,
                     const struct operation *send, uint64_t bytes)
{
    *APPEND(link->sends, link->send_count) =
        (struct known_send){call_site_of(symbols, view, send->site, send->call), send->tag,
                            (uint32_t)send->sequence, bytes};
}

static void describe_sender(struct link *link, struct symbols *symbols, const struct view *view)
{
    link->is_sender_sure = are_counts_sure(view);
    VIEW_EACH (view, origin, origin)
        if (origin->peers & checks_bit(link->to))
            *APPEND(link->lines, link->line_count) = (struct sending_line){
                call_site_of(symbols, view, origin->site, origin->call), origin->tags};
    VIEW_EACH (view, activity, activity)
        for (int i = 0; i < RECENT_SENDS; i++)
            if (activity->recent_sends[i].call && activity->recent_sends[i].peer == link->to)
                add_send(link, symbols, view, &activity->recent_sends[i],
                         activity->recent_bytes[i]);
}

void deliveries_revisit(struct deliveries *all, struct symbols *symbols, const struct view *view)
{
    int32_t rank = view->rank.rank;
    struct link *link;
    VIEW_EACH (view, peer, peer) {
        if ((link = link_of(all, peer->rank, rank))) {
            link->received += peer->receives_finished;
            link->received_tags += peer->received_tags;
            link->received_tag_bits |= peer->received_tag_bits;
        }
        if (!peer->sends_begun || !(link = link_of(all, rank, peer->rank)))
            continue;
        if (!link->sent)
            describe_sender(link, symbols, view);
        link->sent += peer->sends_begun;
        link->sent_tags += peer->sent_tags;
        add_send(
            link, symbols, view,
            &(struct operation){peer->largest_site, peer->largest_call, .tag = peer->largest_tag},
            peer->largest_bytes);
    }
    /* A large send does not return once its receiver has failed. */
    VIEW_EACH (view, activity, activity) {
        struct operation send = activity->current;
        if (mpi_call_info(send.call)->kind != KIND_SEND || !(link = link_of(all, rank, send.peer)))
            continue;
        send.sequence = link->sent + 1;
        add_send(link, symbols, view, &send, activity->sending_bytes);
    }
}

/* Smaller is likelier: the first that was not received, or else the latest. */
static uint64_t unlikeliness(const struct link *link, const struct known_send *send)
{
    int32_t ahead = (int32_t)(send->number - link->received);
    return !send->number ? UINT64_MAX - 1
           : ahead > 0   ? (uint64_t)ahead
                         : (uint64_t)INT32_MAX - ahead;
}

static void report_truncation(const struct deliveries *all, struct reports *reports,
                              const struct truncation *receive)
{
    const struct known_send *best = NULL;
    uint64_t least = UINT64_MAX;
    int32_t sender = -1;
    for (uint32_t i = 0; i < all->links.count; i++) {
        const struct link *link = all->links.items[i];
        if (link->to != receive->rank || (receive->peer != PEER_ANY && link->from != receive->peer))
            continue;
        for (const struct known_send *send = link->sends;
             send && send < link->sends + link->send_count; send++)
            if (send->bytes > receive->room &&
                (receive->tag == TAG_ANY || send->tag == receive->tag) &&
                unlikeliness(link, send) < least) {
                least = unlikeliness(link, best = send);
                sender = link->from;
            }
    }
    if (best && (receive->is_sure || least <= INT32_MAX))
        reports_add(reports, "mpi_truncated", receive->rank, receive->site, best->site,
                    "A message was truncated: rank %d's %s has room for %" PRIu64
                    " bytes, but rank %d's %s "
                    "sent %" PRIu64 ".",
                    receive->rank, CALL_AT(receive->site), receive->room, sender,
                    CALL_AT(best->site), best->bytes);
    else if (receive->is_sure)
        reports_add(reports, "mpi_truncated", receive->rank, receive->site, NO_SITE,
                    "A message was truncated: rank %d's %s has room for %" PRIu64
                    " bytes, and more were "
                    "sent.",
                    receive->rank, CALL_AT(receive->site), receive->room);
}

static bool is_tag_sent(const struct link *link, int32_t tag)
{
    for (size_t i = 0; i < link->line_count; i++)
        if (link->lines[i].tags & checks_bit(tag))
            return true;
    return false;
}

static void report_unreceived(struct reports *reports, const struct link *link, bool has_finished)
{
    int32_t count = (int32_t)(link->sent - link->received);
    if (!link->is_sender_sure || count <= (has_finished ? 0 : PILE))
        return;
    /* If the messages have one tag, the sums give it. A tag that never arrived is the next best
     * clue. */
    uint32_t tag_sum = link->sent_tags - link->received_tags;
    int32_t tag = (int32_t)(tag_sum / (uint32_t)count);
    bool has_tag = has_finished && tag_sum % (uint32_t)count == 0 && is_tag_sent(link, tag);
    uint64_t wanted = has_tag ? checks_bit(tag) : 0;
    for (size_t i = 0; !has_tag && i < link->line_count; i++)
        wanted |= link->lines[i].tags & ~link->received_tag_bits;
    if (!wanted && !has_finished)
        return;
    struct call_site sites[2] = {0};
    int found = 0;
    for (size_t i = 0; i < link->line_count; i++)
        if ((!wanted || link->lines[i].tags & wanted) &&
            !call_sites_equal(link->lines[i].site, sites[0]) &&
            !call_sites_equal(link->lines[i].site, sites[1]) && found++ < 2)
            sites[found - 1] = link->lines[i].site;
    char with_tag[32] = "";
    if (has_tag)
        snprintf(with_tag, sizeof with_tag, " with tag %d", tag);
    if (found)
        reports_add(reports, "mpi_unreceived", link->from, sites[0], sites[1],
                    "Rank %d never received %d message%s%s that rank %d sent by the %s%s%s%s.",
                    link->to, count, count == 1 ? "" : "s", with_tag, link->from, CALL_AT(sites[0]),
                    found > 1 ? " or the " : "", found > 1 ? CALL_AT(sites[1]) : "",
                    found > 2 ? ", or by another line" : "");
}

void deliveries_report(const struct deliveries *all, struct reports *reports)
{
    for (size_t i = 0; i < all->truncation_count; i++)
        report_truncation(all, reports, &all->truncations[i]);
    for (uint32_t i = 0; i < all->links.count; i++) {
        const struct link *link = all->links.items[i];
        const struct inbox *inbox = inbox_of(all, link->to);
        if (has_unreceived(inbox) &&
            (int32_t)(link->sent - link->received) > (int64_t)inbox->posted)
            report_unreceived(reports, link, inbox->has_finished);
    }
}

void deliveries_clear(struct deliveries *all)
{
    for (uint32_t i = 0; i < all->links.count; i++) {
        struct link *link = all->links.items[i];
        free(link->sends);
        free(link->lines);
    }
    map_clear(&all->links);
    free(all->inboxes);
    free(all->truncations);
    *all = (struct deliveries){0};
}
