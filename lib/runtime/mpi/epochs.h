/* epochs.h: windows. With --check-mpi, whether each one-sided call lies in an epoch. */
#ifndef RANKWISE_RUNTIME_MPI_EPOCHS_H
#define RANKWISE_RUNTIME_MPI_EPOCHS_H

#include "runtime/mpi/buffers.h"

#pragma GCC visibility push(hidden)

/* The call in progress has made the window HANDLE. BUFFER is this rank's memory in it, and
 * EXTENT is below 0 for a dynamic one. */
void epochs_window_made(struct mpi_thread *c, mpi_handle handle, const void *buffer, int64_t extent,
                        int64_t unit);

/* Before a call that synchronises or frees a window. MODE has its assertions. */
void epochs_synchronise(struct mpi_thread *c, int mode);

/* After MPI_Win_post, and after the wait or test that ends its epoch. */
void epochs_expose(struct mpi_thread *c, bool is_exposed);

enum access { ACCESS_READ, ACCESS_WRITE, ACCESS_ATOMIC_READ, ACCESS_ATOMIC };

/* Before a one-sided call, once its own buffers have been noted. OWN_COUNT and OWN_TYPE describe
 * the origin's side. */
void epochs_access(struct mpi_thread *c, enum access access, int64_t own_count, mpi_handle own_type,
                   int64_t place, int64_t count, mpi_handle type);

/* For the wrappers. */
#define IF_STRICT(call) (UNLIKELY(checks.strict) ? (call) : (void)0)
#define IF_TARGET(call) (c->in.activity->current.peer != PEER_NONE ? (call) : (void)0)

/* MPI_NO_OP reads nothing from its origin. */
static inline int64_t epochs_given(mpi_handle op, int64_t count)
{
    return abi_handle(op) == abi.no_op ? 0 : count;
}

static inline enum access epochs_atomic(mpi_handle op)
{
    return abi_handle(op) == abi.no_op ? ACCESS_ATOMIC_READ : ACCESS_ATOMIC;
}

#pragma GCC visibility pop

#endif
