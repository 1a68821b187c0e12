/* request.h: following requests from the call that makes them to the one that completes them. */
#ifndef RANKWISE_RUNTIME_MPI_REQUEST_H
#define RANKWISE_RUNTIME_MPI_REQUEST_H

#include "runtime/mpi/call.h"

#pragma GCC visibility push(hidden)

/* Call C has made the request in *MADE. request_keep is for a persistent one, whose bytes are
 * counted at each start. */
void request_add(struct mpi_thread *c, const struct mpi_handles *made);
void request_keep(struct mpi_thread *c, const struct mpi_handles *made);

/* Look the requests up before the call, since MPI may overwrite their handles. If a wait or test
 * ignores the statuses of receives, ours are passed in their place. */
void request_claim(struct mpi_thread *c, int count, const struct mpi_handles *handles);
void request_await_one(struct mpi_thread *c, int count, const struct mpi_handles *handles,
                       struct mpi_status **status);
void request_await_each(struct mpi_thread *c, int count, const struct mpi_handles *handles,
                        struct mpi_status **statuses);

/* After such a call. */
void request_all_done(struct mpi_thread *c, bool done, const struct mpi_status *statuses);
void request_some_done(struct mpi_thread *c, int count, const int *indices,
                       const struct mpi_status *statuses);
void request_peeked(struct mpi_thread *c, bool done);
void request_started(struct mpi_thread *c);
/* Forget those that MPI has set to null. It serves a wait or test that failed, too. */
void request_freed(struct mpi_thread *c);

/* MPI_Cancel is about to be called on the claimed request. */
void request_cancelled(struct mpi_thread *c);
/* The record of the claimed request at INDEX, if it is a receive; else NULL. */
const struct request_record *request_claimed_receive(const struct mpi_thread *c, int index);

/* A lock on a window counts as a request for as long as it is held. */
void request_locked(struct mpi_thread *c, int assertions);
void request_unlocked(struct mpi_thread *c);

#pragma GCC visibility pop

#endif
