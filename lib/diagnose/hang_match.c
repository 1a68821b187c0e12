/* Matching one rank's sends to another's receives. */
#include "diagnose/hang_waits.h"

#include "base/memory.h"
#include "format/mpi_calls.h"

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

static bool is_rank(const struct waits *waits, int32_t peer)
{
    return peer >= 0 && peer < waits->rank_count;
}

int traffic_compare(const void *a, const void *b)
{
    int32_t left = ((const struct traffic *)a)->peer, right = ((const struct traffic *)b)->peer;
    return (left > right) - (left < right);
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
    const struct step
        *stray; /* on the same communicator, with another tag, and awaited by nobody */
};

static bool is_expected(const struct waits *waits, const struct step *send, int32_t from,
                        int32_t to)
{
    EACH_STEP (waits, waits->ranks[to].pending, receive) {
        if (step_receives(receive) && fits(send, from, receive, to))
            return true;
    }
    return false;
}

static void look_at(const struct waits *waits, struct inbox *inbox, const struct step *send,
                    int32_t from, const struct step *receive, int32_t to)
{
    inbox->unseen--;
    if (fits(send, from, receive, to))
        inbox->fitting++;
    else if (!inbox->stray && send->comm == receive->comm && !is_expected(waits, send, from, to))
        inbox->stray = send;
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
    if (mpi_call_info(sender->call)->kind == KIND_SEND &&
        waits->steps[sender->pending.first].peer == to)
        look_at(waits, &inbox, &waits->steps[sender->pending.first], from, receive, to);
    return inbox;
}

const struct step *waits_stray_message(const struct waits *waits, int32_t rank,
                                       const struct step *receive, int32_t *sender)
{
    if (!step_receives(receive) || receive->tag == TAG_ANY)
        return NULL;
    if (is_rank(waits, receive->peer))
        return read_inbox(waits, *sender = receive->peer, receive, rank).stray;
    const struct step *stray = NULL;
    struct member_cursor member = {.comm = receive->peer == PEER_ANY ? receive->comm : NULL};
    while (member.comm && !stray && member_next(waits, &member))
        stray = read_inbox(waits, *sender = member.rank, receive, rank).stray;
    return stray;
}

/* RANK's receives take the messages in the order that they were posted. */
static bool has_its_message(const struct waits *waits, int32_t rank, const struct step *receive)
{
    if (!is_rank(waits, receive->peer))
        return false;
    struct inbox inbox = read_inbox(waits, receive->peer, receive, rank);
    int32_t available = inbox.fitting + (inbox.unseen > 0 ? inbox.unseen : 0);
    for (const struct step *earlier = waits->steps + waits->ranks[rank].pending.first;
         earlier < receive && available > 0; earlier++)
        available -= step_receives(earlier) && earlier->peer == receive->peer &&
                     earlier->comm == receive->comm && earlier->tag == receive->tag;
    return available > 0;
}

/* Both ends are inside MPI and waiting for this very message, so it is merely large. */
static bool is_in_transfer(const struct waits *waits, int32_t rank, const struct step *step)
{
    if (!is_rank(waits, step->peer) ||
        mpi_call_info(waits->ranks[step->peer].call)->kind == KIND_UNKNOWN)
        return false;
    EACH_STEP (waits, waits->ranks[step->peer].pending, other) {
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
    if (step_is_collective(step))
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

const struct step **waits_lacking(const struct waits *waits, int32_t rank, size_t *count)
{
    const struct waiter *waiter = &waits->ranks[rank];
    const struct step **lacking = xcalloc(waiter->pending.count, sizeof *lacking);
    enum doubt least = SEEMS_DONE; /* The rank is stuck, so something is lacking. */
    *count = 0;
    EACH_STEP (waits, waiter->pending, step) {
        enum doubt doubt = weigh(waits, rank, step);
        if (waiter->one_is_enough && doubt != NOT_LACKING)
            doubt = SURELY_LACKING;
        if (doubt < least) {
            least = doubt;
            *count = 0;
        }
        if (doubt == least)
            lacking[(*count)++] = step;
    }
    return lacking;
}
