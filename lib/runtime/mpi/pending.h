/* pending.h: with --check-mpi, what each call leaves pending, and the messages that go with
 * it. Thread-safe. */
#ifndef RANKWISE_RUNTIME_MPI_PENDING_H
#define RANKWISE_RUNTIME_MPI_PENDING_H

#include "runtime/mpi/misuse.h"

#pragma GCC visibility push(hidden)

/* The program's variable that has the request at INDEX of HANDLES, or NULL if it is not known. Open
 * MPI's Fortran bindings hand C a copy of each. */
INLINE const void *pending_variable(const struct mpi_thread *c, const struct mpi_handles *handles,
                                    int64_t index)
{
    if (c->site->entry->name[0] != 'M' && host.is_open_mpi)
        return c->fortran_requests ? c->fortran_requests + index : NULL;
    return abi_handle_address(abi.kind, handles, index);
}

/* Before each call, and then for each buffer that it has. */
void pending_begin_call(struct mpi_thread *c);
void pending_use(struct mpi_thread *c, struct buffer_use use);
/* The call has returned. If it SUCCEEDED, log it, and keep what it leaves pending. */
void pending_end_call(struct mpi_thread *c, bool succeeded);

/* The call in progress did this to the request that was HANDLE, in the variable at ADDRESS. */
void pending_started(struct mpi_thread *c, mpi_handle handle);
void pending_completed(struct mpi_thread *c, mpi_handle handle, const void *address,
                       const struct mpi_status *status);
void pending_peeked(mpi_handle handle);
void pending_freed(struct mpi_thread *c, mpi_handle handle, const void *address);

/* The one-sided calls on the window of the call in progress are complete: those to PEER, or all for
 * PEER_ANY. With WITH_MEMORY, the window is gone too. */
void pending_flushed(struct mpi_thread *c, int32_t peer, bool with_memory);
/* The call in progress has made the window WINDOW on the program's own memory. */
void pending_exposed(struct mpi_thread *c, uint32_t window, uintptr_t start, uint64_t size);

#pragma GCC visibility pop

#endif
