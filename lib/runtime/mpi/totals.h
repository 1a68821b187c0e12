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
    uint32_t id = LIKELY(c->peer_ids) ? c->peer_ids[rank] : 0;
    return LIKELY(id) ? SEGMENT_RECORDS(recorder_segment, peer) + id - 1 : totals_add_peer(c, rank);
}

enum { KEY_ZONE_SHIFT = 8, KEY_REGION_SHIFT = 32, KEY_CALL_SHIFT = 48 };

#pragma GCC visibility pop

#endif
