/* Matching one rank's sends to another's receives. */
#include "analysis/hang/waits.h"

#include "common/sort.h"
#include "rundir/records/mpi_calls.h"

#include <stdlib.h>

bool member_next(const struct waits *waits, struct member_cursor *cursor)
{
    struct span runs = cursor->comm->members;
    for (; cursor->run < runs.count; cursor->run++, cursor->index = 0) {
        const struct members_record *run = &waits->members[runs.first + cursor->run];
        int64_t rank = run->first + (int64_t)cursor->index * run->stride;
        if (cursor->index < run->count && cursor->index < waits->rank_count && rank >= 0 &&
            rank < waits->rank_count) {
            cursor->index++;
            cursor->rank = (int32_t)rank;
            return true;
        }
    }
    return false;
}

bool op_sends(const struct mpi_op *op)
{
    return mpi_call_info(op->call)->kind == KIND_SEND;
}

bool op_receives(const struct mpi_op *op)
{
    enum mpi_kind kind = mpi_call_info(op->call)->kind;
    return kind == KIND_RECEIVE || kind == KIND_SENDRECV || kind == KIND_PROBE;
}

bool op_is_collective(const struct mpi_op *op)
{
    return mpi_call_info(op->call)->traits & IS_COLLECTIVE || op->call == CALL_Init ||
           op->call == CALL_Init_thread;
}

bool op_is_one_sided(const struct mpi_op *op)
{
    enum mpi_kind kind = mpi_call_info(op->call)->kind;
    return (kind == KIND_WINDOW || kind == KIND_ONE_SIDED) && op->comm && !op_is_collective(op);
}

struct span waits_pending_with(const struct waits *waits, int32_t rank, int32_t peer)
{
    struct span all = waits->ranks[rank].pending, found = {all.first, 0};
    uint32_t end = all.first + all.count;
    for (uint32_t high = end; found.first < high;) {
        uint32_t middle = found.first + (high - found.first) / 2;
        if (waits->ops[middle].peer < peer)
            found.first = middle + 1;
        else
            high = middle;
    }
    while (found.first + found.count < end && waits->ops[found.first + found.count].peer == peer)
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

static bool tags_fit(const struct mpi_op *send, const struct mpi_op *receive)
{
    return receive->tag == TAG_ANY || receive->tag == send->tag;
}

static bool fits(const struct mpi_op *send, int32_t from, const struct mpi_op *receive, int32_t to)
{
    return send->peer == to && (receive->peer == from || receive->peer == PEER_ANY) &&
           send->comm == receive->comm && tags_fit(send, receive);
}

/* What is known of the messages under way from FROM to TO, beside RECEIVE. */
struct inbox {
    int32_t fitting, unseen;
    const struct mpi_op *fit; /* one of the fitting ones */
    /* These are awaited by nobody, and fit but for one thing. */
    const struct mpi_op *other_tag, *other_comm;
};

static bool is_expected(const struct waits *waits, const struct mpi_op *send, int32_t from,
                        int32_t to)
{
    for (int wild = 0; wild < 2; wild++)
        EACH_OP (waits, waits_pending_with(waits, to, wild ? PEER_ANY : from), receive) {
            if (op_receives(receive) && fits(send, from, receive, to))
                return true;
        }
    return false;
}

static void look_at(const struct waits *waits, struct inbox *inbox, const struct mpi_op *send,
                    int32_t from, const struct mpi_op *receive, int32_t to)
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

static struct inbox read_inbox(const struct waits *waits, int32_t from,
                               const struct mpi_op *receive, int32_t to)
{
    const struct waiter *sender = &waits->ranks[from];
    struct inbox inbox = {.unseen = under_way(waits, from, to)};
    uint32_t received = traffic_with(waits, to, from).received;
    EACH_OP (waits, sender->sent, send) {
        if (send->peer == to && (int32_t)((uint32_t)send->sequence - received) > 0)
            look_at(waits, &inbox, send, from, receive, to);
    }
    /* A blocking send is among those only once it has returned. */
    EACH_OP (waits, waits_pending_with(waits, from, to), send) {
        if (send->is_call && op_sends(send))
            look_at(waits, &inbox, send, from, receive, to);
    }
    return inbox;
}

static const struct mpi_op *stray_from(const struct waits *waits, int32_t from,
                                       const struct mpi_op *receive, int32_t to)
{
    struct inbox inbox = read_inbox(waits, from, receive, to);
    return inbox.other_tag ? inbox.other_tag : inbox.other_comm;
}

const struct mpi_op *waits_stray_message(const struct waits *waits, int32_t rank,
                                         const struct mpi_op *receive, int32_t *sender)
{
    if (!op_receives(receive) || receive->tag == TAG_ANY)
        return NULL;
    if (is_rank(waits, receive->peer))
        return stray_from(waits, *sender = receive->peer, receive, rank);
    const struct mpi_op *stray = NULL;
    struct member_cursor member = {.comm = receive->peer == PEER_ANY ? receive->comm : NULL};
    while (member.comm && !stray && member_next(waits, &member))
        stray = stray_from(waits, *sender = member.rank, receive, rank);
    return stray;
}

const struct mpi_op *waits_message_from_another(const struct waits *waits, int32_t rank,
                                                const struct mpi_op *receive, int32_t *sender)
{
    struct mpi_op from_anyone = *receive;
    from_anyone.peer = PEER_ANY;
    struct member_cursor member = {.comm = op_receives(receive) ? receive->comm : NULL};
    while (member.comm && member_next(waits, &member)) {
        const struct mpi_op *send =
            read_inbox(waits, *sender = member.rank, &from_anyone, rank).fit;
        if (send && !is_expected(waits, send, member.rank, rank))
            return send;
    }
    return NULL;
}

/* RANK's receives take the messages in the order that they were posted. */
static bool has_its_message(const struct waits *waits, int32_t rank, const struct mpi_op *receive)
{
    if (!is_rank(waits, receive->peer))
        return false;
    struct inbox inbox = read_inbox(waits, receive->peer, receive, rank);
    int32_t available = inbox.fitting + (inbox.unseen > 0 ? inbox.unseen : 0);
    EACH_OP (waits, waits_pending_with(waits, rank, receive->peer), earlier) {
        if (earlier == receive || available <= 0)
            break;
        available -=
            op_receives(earlier) && earlier->comm == receive->comm && earlier->tag == receive->tag;
    }
    return available > 0;
}

/* Both ends are inside MPI and waiting for this very message, so it is merely large. */
static bool is_in_transfer(const struct waits *waits, int32_t rank, const struct mpi_op *op)
{
    if (!is_rank(waits, op->peer) ||
        mpi_call_info(waits->ranks[op->peer].call)->kind == KIND_UNKNOWN)
        return false;
    for (int wild = 0; wild < 2; wild++)
        EACH_OP (waits, waits_pending_with(waits, op->peer, wild ? PEER_ANY : rank), other) {
            if (other->awaited &&
                (op_sends(op) ? op_receives(other) && fits(op, rank, other, op->peer)
                              : op_sends(other) && fits(other, op->peer, op, rank)))
                return true;
        }
    return false;
}

/* How sure it is that OP is what holds RANK up. */
enum doubt { SURELY_LACKING, PERHAPS_BUFFERED, SEEMS_DONE, NOT_LACKING };

static enum doubt weigh(const struct waits *waits, int32_t rank, const struct mpi_op *op)
{
    if (!op->awaited)
        return NOT_LACKING;
    if (op_is_collective(op) || op_is_one_sided(op) || op->call == CALL_Comm_create_group)
        return SURELY_LACKING;
    if (op->peer == PEER_NONE || !(op_sends(op) || op_receives(op)))
        return NOT_LACKING;
    bool done = op_receives(op)
                    ? has_its_message(waits, rank, op)
                    : is_rank(waits, op->peer) && (under_way(waits, rank, op->peer) == 0 ||
                                                   is_expected(waits, op, rank, op->peer));
    if (done)
        return is_in_transfer(waits, rank, op) ? NOT_LACKING : SEEMS_DONE;
    return op_sends(op) && !(mpi_call_info(op->call)->traits & IS_SYNCHRONOUS) ? PERHAPS_BUFFERED
                                                                               : SURELY_LACKING;
}

size_t waits_lacking(const struct waits *waits, int32_t rank, const struct mpi_op **lacking)
{
    const struct waiter *waiter = &waits->ranks[rank];
    enum doubt least = SEEMS_DONE; /* The rank is stuck, so something is lacking. */
    size_t count = 0;
    EACH_OP (waits, waiter->pending, op) {
        enum doubt doubt = weigh(waits, rank, op);
        if (waiter->one_is_enough && doubt != NOT_LACKING)
            doubt = SURELY_LACKING;
        if (doubt < least) {
            least = doubt;
            count = 0;
        }
        if (doubt == least)
            lacking[count++] = op;
    }
    return count;
}
