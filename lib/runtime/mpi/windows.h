/* windows.h: single calls in a few windows of time, which are replayed afterwards to tell waiting
 * from moving data. Only the thread that started MPI keeps them. */
#ifndef RANKWISE_RUNTIME_MPI_WINDOWS_H
#define RANKWISE_RUNTIME_MPI_WINDOWS_H

#include "runtime/mpi/thread.h"

#pragma GCC visibility push(hidden)

/* The call in progress has returned, at or after c->window_due. This may open a window. */
void window_turn(struct mpi_thread *c);

/* Each does nothing unless C has a window open. */
void window_message(struct mpi_thread *c, enum window_kind kind, const struct operation *message,
                    uint64_t comm_identity, uint64_t bytes);
void window_call(struct mpi_thread *c);

#pragma GCC visibility pop

#endif
