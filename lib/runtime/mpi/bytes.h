/* bytes.h: how much a call that succeeded has moved on this rank. Only the arguments that the
 * standard makes significant here are looked at; the others may be anything. */
#ifndef RANKWISE_RUNTIME_MPI_BYTES_H
#define RANKWISE_RUNTIME_MPI_BYTES_H

#include "runtime/mpi/status.h"
#include "runtime/mpi/types.h"

#pragma GCC visibility push(hidden)

INLINE uint64_t bytes_of(struct mpi_thread *c, int64_t count, mpi_handle type)
{
    if (count <= 0)
        return 0;
    struct known_type *known = types_slot(c, type);
    if (UNLIKELY(!types_is_current(known, type)))
        types_learn(known, type);
    return count * known->size;
}

INLINE void bytes_out(struct mpi_thread *c, int64_t count, mpi_handle type)
{
    c->sent = bytes_of(c, count, type);
}

INLINE void bytes_in(struct mpi_thread *c, int64_t count, mpi_handle type)
{
    c->received = bytes_of(c, count, type);
}

INLINE void bytes_read(struct mpi_thread *c, const struct mpi_status *status)
{
    c->received = status_read(status).bytes;
}

INLINE void bytes_both_ways(struct mpi_thread *c, int64_t count, mpi_handle type)
{
    c->sent = c->received = bytes_of(c, count, type);
}

/* A collective's buffer, as one block for each rank. */
struct blocks {
    int64_t count;
    const void *counts; /* in place of `count` */
    size_t count_size;
    mpi_handle type;
    const struct mpi_handles *types; /* in place of `type` */
    const void *places;              /* their displacements, of `count_size` too; may be NULL */
};

static inline int64_t blocks_number(const struct blocks *blocks, const void *numbers, int rank)
{
    return blocks->count_size == sizeof(int) ? ((const int *)numbers)[rank]
                                             : ((const int64_t *)numbers)[rank];
}

static inline int64_t blocks_count(const struct blocks *blocks, int rank)
{
    return blocks->counts ? blocks_number(blocks, blocks->counts, rank) : blocks->count;
}

static inline int64_t blocks_place(const struct blocks *blocks, int rank)
{
    return blocks_number(blocks, blocks->places, rank);
}

#define EACH(n, datatype) (&(struct blocks){.count = (n), .type = (datatype)})
#define VARIED(ns, datatype)                                                                       \
    (&(struct blocks){.counts = (ns), .count_size = sizeof *(ns), .type = (datatype)})
#define PLACED(ns, displacements, datatype)                                                        \
    (&(struct blocks){.counts = (ns),                                                              \
                      .count_size = sizeof *(ns),                                                  \
                      .type = (datatype),                                                          \
                      .places = (displacements)})
#define MIXED(ns, datatypes)                                                                       \
    (&(struct blocks){.counts = (ns), .count_size = sizeof *(ns), .types = (datatypes)})

/* A rank counts what its send buffer holds as sent, once, and likewise for its receive buffer. */
void bytes_broadcast(struct mpi_thread *c, int64_t count, mpi_handle type);
void bytes_reduce(struct mpi_thread *c, int64_t count, mpi_handle type);
void bytes_reduce_scatter(struct mpi_thread *c, const struct blocks *all);
void bytes_gather(struct mpi_thread *c, const void *sendbuf, const struct blocks *own,
                  const struct blocks *all);
void bytes_scatter(struct mpi_thread *c, const void *recvbuf, const struct blocks *all,
                   const struct blocks *own);
void bytes_all_to_all(struct mpi_thread *c, const void *sendbuf, const struct blocks *out,
                      const struct blocks *in);
void bytes_neighbours(struct mpi_thread *c, mpi_handle comm, const struct blocks *out,
                      const struct blocks *in);

#pragma GCC visibility pop

#endif
