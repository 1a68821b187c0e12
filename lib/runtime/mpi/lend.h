/* lend.h: the buffer of a call that has one peer. The wrappers call these before the call, after
 * message_with or its kin. */
#ifndef RANKWISE_RUNTIME_MPI_LEND_H
#define RANKWISE_RUNTIME_MPI_LEND_H

#include "runtime/mpi/buffers.h"
#include "runtime/mpi/message.h"

#pragma GCC visibility push(hidden)

void lend_strictly(struct mpi_thread *c, const struct operation *message, const void *buffer,
                   struct span span, bool receives);

INLINE void lend_note_send(struct mpi_thread *c, struct origin_record *origin, int32_t peer,
                           int32_t tag, uint64_t bytes)
{
    origin->peers |= checks_bit(peer);
    origin->tags |= checks_bit(tag);
    c->in.activity->sending_bytes = bytes;
}

INLINE void lend(struct mpi_thread *c, const struct operation *message, const void *buffer,
                 int64_t count, mpi_handle type, bool receives)
{
    const struct known_type *known =
        message->peer != PEER_NONE && count > 0 ? types_find(c, type) : NULL;
    uint64_t bytes = known ? count * known->size : 0;
    c->buffer = (uintptr_t)buffer;
    c->room = bytes;
    if (receives)
        buffers_will_write(c, buffer, known, count);
    if (!receives && message->peer >= 0)
        lend_note_send(c, misuse_origin(c, HANDLE_REQUEST), message->peer, message->tag, bytes);
    if (UNLIKELY(checks.strict) && message->peer != PEER_NONE)
        lend_strictly(c, message, buffer, types_span(known, count), receives);
}

INLINE void lend_to_send(struct mpi_thread *c, const void *buffer, int64_t count, mpi_handle type)
{
    lend(c, &c->in.activity->current, buffer, count, type, false);
}

INLINE void lend_to_receive(struct mpi_thread *c, const void *buffer, int64_t count,
                            mpi_handle type)
{
    lend(c, &c->in.activity->current, buffer, count, type, true);
}

/* MPI_Sendrecv's sending half. It counts as begun from here on. */
INLINE void lend_to_swap(struct mpi_thread *c, const void *buffer, int64_t count, mpi_handle type)
{
    lend(c, &c->sending, buffer, count, type, false);
    message_remember(c, &c->sending, c->room);
}

/* Where one buffer serves both halves. */
#define LEND_NO_BUFFER ((const void *)abi.in_place)

#pragma GCC visibility pop

#endif
