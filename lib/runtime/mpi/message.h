/* message.h: calls that have one peer. */
#ifndef RANKWISE_RUNTIME_MPI_MESSAGE_H
#define RANKWISE_RUNTIME_MPI_MESSAGE_H

#include "runtime/mpi/bytes.h"
#include "runtime/mpi/misuse.h"

#pragma GCC visibility push(hidden)

INLINE void message_with(struct mpi_thread *c, int rank, int tag, struct comm *comm)
{
    call_on(c, comm);
    c->sources = comm->peers;
    c->in.activity->current.peer = group_world_rank(comm->peers, rank);
    c->in.activity->current.tag = tag;
}

/* The same where the tag may be a wildcard. */
INLINE void message_from(struct mpi_thread *c, int source, int tag, struct comm *comm)
{
    message_with(c, source, tag == abi.any_tag ? TAG_ANY : tag, comm);
}

/* Have MPI fill in a status of ours where the program wants none. */
INLINE void message_status(struct mpi_thread *c, struct mpi_status **status)
{
    if (status_is_ignored(*status))
        *status = (struct mpi_status *)&c->status;
}

INLINE uint64_t message_bytes(struct mpi_thread *c, int64_t count, mpi_handle type)
{
    return c->in.activity->current.peer == PEER_NONE ? 0 : bytes_of(c, count, type);
}

INLINE void message_sized(struct mpi_thread *c, int64_t count, mpi_handle type)
{
    c->size = message_bytes(c, count, type);
}

INLINE void message_count(struct peer_record *peer, uint64_t bytes)
{
    if (peer && LIKELY(!mpi_state.paused)) {
        peer->messages++;
        peer->bytes += bytes;
    }
}

/* Note SEND among the thread's latest. Returns its peer's record, or NULL. */
INLINE struct peer_record *message_remember(struct mpi_thread *c, const struct operation *send,
                                            uint64_t bytes)
{
    struct activity_record *activity = c->in.activity;
    struct peer_record *peer = totals_peer(c, send->peer);
    if (peer) {
        struct operation *recent = &activity->recent_sends[activity->sends % RECENT_SENDS];
        *recent = *send;
        recent->sequence = ++peer->sends_begun;
        activity->recent_bytes[activity->sends++ % RECENT_SENDS] = bytes;
        peer->sent_tags += send->tag;
        if (UNLIKELY(bytes > peer->largest_bytes)) {
            peer->largest_bytes = bytes;
            peer->largest_site = send->site;
            peer->largest_call = send->call;
            peer->largest_tag = send->tag;
        }
    }
    return peer;
}

INLINE void message_begun(struct mpi_thread *c, const struct operation *send, uint64_t bytes)
{
    message_count(message_remember(c, send, bytes), bytes);
    if (UNLIKELY(c->traced))
        trace_sent(c, send, bytes);
}

INLINE void message_sent(struct mpi_thread *c, int64_t count, mpi_handle type)
{
    c->sent = message_bytes(c, count, type);
    message_begun(c, &c->in.activity->current, c->sent);
}

/* The world rank that ARRIVAL, for RECEIVE, came from. */
INLINE int32_t message_source(const struct operation *receive, const struct group *sources,
                              struct arrival arrival)
{
    return receive->peer == PEER_ANY ? group_world_rank(sources, arrival.source) : receive->peer;
}

/* RECEIVE has ended. Returns its bytes. */
INLINE uint64_t message_arrived(struct mpi_thread *c, const struct operation *receive,
                                const struct group *sources, struct arrival arrival)
{
    if (receive->peer == PEER_NONE)
        return 0;
    int32_t source = message_source(receive, sources, arrival);
    struct peer_record *peer = totals_peer(c, source);
    if (LIKELY(peer)) {
        peer->receives_finished++;
        peer->received_tags += arrival.tag;
        peer->received_tag_bits |= checks_bit(arrival.tag);
    } else {
        misuse_flag(CHECKS_MESSAGES_UNSURE);
    }
    if (UNLIKELY(c->traced))
        trace_received(
            c, &(struct operation){.comm = receive->comm, .peer = source, .tag = arrival.tag},
            arrival.bytes);
    return arrival.bytes;
}

/* The same for the call in progress, which is given its real source and tag. */
INLINE uint64_t message_arrived_now(struct mpi_thread *c, const struct mpi_status *status)
{
    struct operation *current = &c->in.activity->current;
    if (current->peer == PEER_NONE)
        return 0;
    struct arrival arrival = status_read(status);
    current->peer = message_source(current, c->sources, arrival);
    current->tag = arrival.tag;
    return message_arrived(c, current, c->sources, arrival);
}

INLINE void message_received(struct mpi_thread *c, const struct mpi_status *status)
{
    c->received += message_arrived_now(c, status);
}

/* MPI_Sendrecv waits for its source, so that is its peer. */
INLINE void message_both_ways(struct mpi_thread *c, int dest, int sendtag, int source, int tag,
                              struct comm *comm)
{
    message_with(c, dest, sendtag, comm);
    c->sending = c->in.activity->current;
    message_from(c, source, tag, comm);
}

INLINE void message_swapped(struct mpi_thread *c, int64_t count, mpi_handle type)
{
    c->sent = c->sending.peer == PEER_NONE ? 0 : bytes_of(c, count, type);
    message_count(totals_peer(c, c->sending.peer), c->sent);
    if (UNLIKELY(c->traced))
        trace_sent(c, &c->sending, c->sent);
}

/* MPI_Mrecv is given no communicator, so it has that of the thread's latest matching probe. */
static inline void message_matched(struct mpi_thread *c, bool found,
                                   const struct mpi_handles *message)
{
    call_found(c, found);
    if (found) {
        c->matched.handle = abi_handle_at(message, 0);
        c->matched.probe = c->in.activity->current;
        c->matched.sources = c->sources;
    }
}

static inline void message_as_matched(struct mpi_thread *c, const struct mpi_handles *message)
{
    struct operation *current = &c->in.activity->current;
    current->peer = PEER_UNKNOWN;
    if (message && abi_handle_at(message, 0) == c->matched.handle) {
        current->comm = c->matched.probe.comm;
        current->peer = c->matched.probe.peer;
        current->tag = c->matched.probe.tag;
        c->sources = c->matched.sources;
    }
}

INLINE void message_put(struct mpi_thread *c, int64_t count, mpi_handle type)
{
    c->sent = message_bytes(c, count, type);
    message_count(totals_peer(c, c->in.activity->current.peer), c->sent);
}

INLINE void message_combined(struct mpi_thread *c, mpi_handle op, int64_t count, mpi_handle type)
{
    if (abi_handle(op) != abi.no_op)
        message_put(c, count, type);
}

#pragma GCC visibility pop

#endif
