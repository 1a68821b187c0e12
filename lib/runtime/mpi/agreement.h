/* agreement.h: what the members of a collective have to agree on, and the first NaN. All of it is
 * noted before the call, which may never return. The wrappers call these after call_collective. */
#ifndef RANKWISE_RUNTIME_MPI_AGREEMENT_H
#define RANKWISE_RUNTIME_MPI_AGREEMENT_H

#include "runtime/mpi/bytes.h"

#pragma GCC visibility push(hidden)

/* A collective that moves no data, or whose sizes are not compared. */
void agree_on_call(struct mpi_thread *c);
void agree_on_broadcast(struct mpi_thread *c, const void *buffer, int64_t count, mpi_handle type);
void agree_on_reduction(struct mpi_thread *c, const void *sendbuf, const void *recvbuf,
                        int64_t count, mpi_handle type, mpi_handle op);
/* The same from a plan, whose OP is an agreement_operator. */
void agree_on_allreduce(struct mpi_thread *c, const void *sendbuf, const void *recvbuf,
                        int64_t count, const struct known_type *type, uint8_t op);
uint8_t agreement_operator(mpi_handle argument);
void agree_on_scattered_reduction(struct mpi_thread *c, const void *sendbuf, const void *recvbuf,
                                  const struct blocks *all, mpi_handle op);

/* Which ranks send a block to which. */
enum flow { FLOW_GATHER, FLOW_SCATTER, FLOW_ALLGATHER, FLOW_ALLTOALL };

void agree_on_blocks(struct mpi_thread *c, enum flow flow, const void *sendbuf,
                     const struct blocks *out, const void *recvbuf, const struct blocks *in);

#pragma GCC visibility pop

#endif
