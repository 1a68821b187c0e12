/* totals.h: finding the record that a call is counted in. Each thread has its own, so nothing is
 * locked. */
#ifndef RANKWISE_RUNTIME_MPI_TOTALS_H
#define RANKWISE_RUNTIME_MPI_TOTALS_H

#include "runtime/mpi/thread.h"

#pragma GCC visibility push(hidden)

/* Never NULL. */
struct mpi_record *totals_find(struct mpi_thread *c, uint64_t site, uint64_t key);
struct peer_record *totals_add_peer(struct mpi_thread *c, int32_t rank);

/* The record of world rank RANK, or NULL. */
INLINE struct peer_record *totals_peer(struct mpi_thread *c, int32_t rank)
{
    if (rank < 0)
        return NULL;
    struct peer_record *peer = LIKELY(c->peers) ? c->peers[rank] : NULL;
    return LIKELY(peer) ? peer : totals_add_peer(c, rank);
}

enum { KEY_ZONE_SHIFT = 8, KEY_REGION_SHIFT = 32, KEY_CALL_SHIFT = 48 };

INLINE uint64_t totals_key(enum mpi_call call, unsigned size_class, uint32_t zone, uint32_t region)
{
    return size_class | zone << KEY_ZONE_SHIFT | (uint64_t)region << KEY_REGION_SHIFT |
           (uint64_t)call << KEY_CALL_SHIFT;
}

INLINE void totals_add(struct mpi_record *record, uint64_t ticks, uint64_t sent, uint64_t received)
{
    record->calls++;
    record->ticks += ticks;
    record->bytes_sent += sent;
    record->bytes_received += received;
    if (UNLIKELY(ticks > record->longest_ticks))
        record->longest_ticks = ticks;
}

#pragma GCC visibility pop

#endif
