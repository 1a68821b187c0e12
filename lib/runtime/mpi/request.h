/* request.h: following requests from the call that makes them to the one that completes them. */
#ifndef RANKWISE_RUNTIME_MPI_REQUEST_H
#define RANKWISE_RUNTIME_MPI_REQUEST_H

#include "runtime/mpi/call.h"

#pragma GCC visibility push(hidden)

/* Once MPI has started. */
void request_start(void);

/* Call C has made *HANDLE. A persistent one is kept, and takes the call's bytes with it. */
void request_add(struct mpi_thread *c, const MPI_Request *handle);
void request_keep(struct mpi_thread *c, const MPI_Request *handle);

/* Before a call that is given requests, since MPI may overwrite them. A wait or test also gets
 * one status, or one for each, of ours if it needs them. */
void request_claim(struct mpi_thread *c, int count, const MPI_Request *handles);
void request_await_one(struct mpi_thread *c, int count, const MPI_Request *handles,
                       MPI_Status **status);
void request_await_each(struct mpi_thread *c, int count, const MPI_Request *handles,
                        MPI_Status **statuses);

/* After such a call. */
void request_all_done(struct mpi_thread *c, bool done, const MPI_Status *statuses);
void request_some_done(struct mpi_thread *c, int count, const int *indices,
                       const MPI_Status *statuses);
void request_peeked(struct mpi_thread *c, bool done);
void request_started(struct mpi_thread *c);
/* Forget those that MPI has set to null. It serves a wait or test that failed, too. */
void request_freed(struct mpi_thread *c);

/* A lock on a window counts as a request for as long as it is held. */
void request_locked(struct mpi_thread *c, int assertions);
void request_unlocked(struct mpi_thread *c);

#pragma GCC visibility pop

#endif
