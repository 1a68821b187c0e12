/* Matching one rank's sends to another's receives. */
#include "analysis/hang/hang_waits.h"

#include "common/sort.h"
#include "rundir/records/mpi_calls.h"

#include <stdlib.h>

bool step_sends(const struct step *step)
{
    return mpi_call_info(step->call)->kind == KIND_SEND;
}

bool step_receives(const struct step *step)
{
    enum mpi_kind kind = mpi_call_info(step->call)->kind;
    return kind == KIND_RECEIVE || kind == KIND_SENDRECV || kind == KIND_PROBE;
}

bool step_is_collective(const struct step *step)
{
    return mpi_call_info(step->call)->traits & IS_COLLECTIVE || step->call == CALL_Init ||
           step->call == CALL_Init_thread;
}

bool step_is_one_sided(const struct step *step)
{
    enum mpi_kind kind = mpi_call_info(step->call)->kind;
    return (kind == KIND_WINDOW || kind == KIND_ONE_SIDED) && step->comm &&
           !step_is_collective(step);
}

struct span waits_pending_with(const struct waits *waits, int32_t rank, int32_t peer)
{
    struct span all = waits->ranks[rank].pending, found = {all.first, 0};
    uint32_t end = all.first + all.count;
    for (uint32_t high = end; found.first < high;) {
        uint32_t middle = found.first + (high - found.first) / 2;
        if (waits->steps[middle].peer < peer)
            found.first = middle + 1;
        else
            high = middle;
    }
    while (found.first + found.count < end && waits->steps[found.first + found.count].peer == peer)
        found.count++;
    return found;
}

static bool is_rank(const struct waits *waits, int32_t peer)
{
    return peer >= 0 && peer < waits->rank_count;
}

int traffic_compare(const void *a, const void *b)
{
    return SMALLER_FIRST(((const struct traffic *)a)->peer, ((const struct traffic *)b)->peer);
}

static struct traffic traffic_with(const struct waits *waits, int32_t rank, int32_t peer)
{
    struct traffic none = {.peer = peer};
    struct span span = waits->ranks[rank].traffic;
    const struct traffic *found = span.count ? bsearch(&none, waits->traffic + span.first,
                                                       span.count, sizeof none, traffic_compare)
                                             : NULL;
    return found ? *found : none;
}

/* Messages that FROM has begun to send and TO has not been told of. */
static int32_t under_way(const struct waits *waits, int32_t from, int32_t to)
{
    return (int32_t)(traffic_with(waits, from, to).sent - traffic_with(waits, to, from).received);
}

bool waits_has_unread(const struct waits *waits, int32_t rank)
{
    struct span peers = waits->ranks[rank].traffic;
    for (uint32_t i = peers.first; i < peers.first + peers.count; i++)
        if (is_rank(waits, waits->traffic[i].peer) &&
            under_way(waits, waits->traffic[i].peer, rank) > 0)
            return true;
    return false;
}

static bool tags_fit(const struct step *send, const struct step *receive)
{
    return receive->tag == TAG_ANY || receive->tag == send->tag;
}

static bool fits(const struct step *send, int32_t from, const struct step *receive, int32_t to)
{
    return send->peer == to && (receive->peer == from || receive->peer == PEER_ANY) &&
           send->comm == receive->comm && tags_fit(send, receive);
}

/* What is known of the messages under way from FROM to TO, beside RECEIVE. */
struct inbox {
    int32_t fitting, unseen;
    const struct step *fit; /* one of the fitting ones */
    /* These are awaited by nobody, and fit but for one thing. */
    const struct step *other_tag, *other_comm;
};

static bool is_expected(const struct waits *waits, const struct step *send, int32_t from,
                        int32_t to)
{
    for (int wild = 0; wild < 2; wild++)
        EACH_STEP (waits, waits_pending_with(waits, to, wild ? PEER_ANY : from), receive) {
            if (step_receives(receive) && fits(send, from, receive, to))
                return true;
        }
    return false;
}

static void look_at(const struct waits *waits, struct inbox *inbox, const struct step *send,
                    int32_t from, const struct step *receive, int32_t to)
{
    inbox->unseen--;
    if (fits(send, from, receive, to)) {
        inbox->fitting++;
        inbox->fit = send;
    } else if (is_expected(waits, send, from, to)) {
        return;
    } else if (send->comm == receive->comm && !inbox->other_tag) {
        inbox->other_tag = send;
    } else if (send->comm != receive->comm && send->tag == receive->tag) {
        inbox->other_comm = send;
    }
}

static struct inbox read_inbox(const struct waits *waits, int32_t from, const struct step *receive,
                               int32_t to)
{
    const struct waiter *sender = &waits->ranks[from];
    struct inbox inbox = {.unseen = under_way(waits, from, to)};
    uint32_t received = traffic_with(waits, to, from).received;
    EACH_STEP (waits, sender->sent, send) {
        if (send->peer == to && (int32_t)((uint32_t)send->sequence - received) > 0)
            look_at(waits, &inbox, send, from, receive, to);
    }
    /* A blocking send is among those only once it has returned. */
    EACH_STEP (waits, waits_pending_with(waits, from, to), send) {
        if (send->is_call && step_sends(send))
            look_at(waits, &inbox, send, from, receive, to);
    }
    return inbox;
}

static const struct step *stray_from(const struct waits *waits, int32_t from,
                                     const struct step *receive, int32_t to)
{
    struct inbox inbox = read_inbox(waits, from, receive, to);
    return inbox.other_tag ? inbox.other_tag : inbox.other_comm;
}

const struct step *waits_stray_message(const struct waits *waits, int32_t rank,
                                       const struct step *receive, int32_t *sender)
{
    if (!step_receives(receive) || receive->tag == TAG_ANY)
        return NULL;
    if (is_rank(waits, receive->peer))
        return stray_from(waits, *sender = receive->peer, receive, rank);
    const struct step *stray = NULL;
    struct member_cursor member = {.comm = receive->peer == PEER_ANY ? receive->comm : NULL};
    while (member.comm && !stray && member_next(waits, &member))
        stray = stray_from(waits, *sender = member.rank, receive, rank);
    return stray;
}

const struct step *waits_message_from_another(const struct waits *waits, int32_t rank,
                                              const struct step *receive, int32_t *sender)
{
    struct step from_anyone = *receive;
    from_anyone.peer = PEER_ANY;
    struct member_cursor member = {.comm = step_receives(receive) ? receive->comm : NULL};
    while (member.comm && member_next(waits, &member)) {
        const struct step *send = read_inbox(waits, *sender = member.rank, &from_anyone, rank).fit;
        if (send && !is_expected(waits, send, member.rank, rank))
            return send;
    }
    return NULL;
}

/* RANK's receives take the messages in the order that they were posted. */
static bool has_its_message(const struct waits *waits, int32_t rank, const struct step *receive)
{
    if (!is_rank(waits, receive->peer))
        return false;
    struct inbox inbox = read_inbox(waits, receive->peer, receive, rank);
    int32_t available = inbox.fitting + (inbox.unseen > 0 ? inbox.unseen : 0);
    EACH_STEP (waits, waits_pending_with(waits, rank, receive->peer), earlier) {
        if (earlier == receive || available <= 0)
            break;
        available -= step_receives(earlier) && earlier->comm == receive->comm &&
                     earlier->tag == receive->tag;
    }
    return available > 0;
}

/* Both ends are inside MPI and waiting for this very message, so it is merely large. */
static bool is_in_transfer(const struct waits *waits, int32_t rank, const struct step *step)
{
    if (!is_rank(waits, step->peer) ||
        mpi_call_info(waits->ranks[step->peer].call)->kind == KIND_UNKNOWN)
        return false;
    for (int wild = 0; wild < 2; wild++)
        EACH_STEP (waits, waits_pending_with(waits, step->peer, wild ? PEER_ANY : rank), other) {
            if (other->awaited &&
                (step_sends(step) ? step_receives(other) && fits(step, rank, other, step->peer)
                                  : step_sends(other) && fits(other, step->peer, step, rank)))
                return true;
        }
    return false;
}

/* How sure it is that STEP is what holds RANK up. */
enum doubt { SURELY_LACKING, PERHAPS_BUFFERED, SEEMS_DONE, NOT_LACKING };

static enum doubt weigh(const struct waits *waits, int32_t rank, const struct step *step)
{
    if (!step->awaited)
        return NOT_LACKING;
    if (step_is_collective(step) || step_is_one_sided(step) || step->call == CALL_Comm_create_group)
        return SURELY_LACKING;
    if (step->peer == PEER_NONE || !(step_sends(step) || step_receives(step)))
        return NOT_LACKING;
    bool done = step_receives(step)
                    ? has_its_message(waits, rank, step)
                    : is_rank(waits, step->peer) && (under_way(waits, rank, step->peer) == 0 ||
                                                     is_expected(waits, step, rank, step->peer));
    if (done)
        return is_in_transfer(waits, rank, step) ? NOT_LACKING : SEEMS_DONE;
    return step_sends(step) && !(mpi_call_info(step->call)->traits & IS_SYNCHRONOUS)
               ? PERHAPS_BUFFERED
               : SURELY_LACKING;
}

size_t waits_lacking(const struct waits *waits, int32_t rank, const struct step **lacking)
{
    const struct waiter *waiter = &waits->ranks[rank];
    enum doubt least = SEEMS_DONE; /* The rank is stuck, so something is lacking. */
    size_t count = 0;
    EACH_STEP (waits, waiter->pending, step) {
        enum doubt doubt = weigh(waits, rank, step);
        if (waiter->one_is_enough && doubt != NOT_LACKING)
            doubt = SURELY_LACKING;
        if (doubt < least) {
            least = doubt;
            count = 0;
        }
        if (doubt == least)
            lacking[count++] = step;
    }
    return count;
}
