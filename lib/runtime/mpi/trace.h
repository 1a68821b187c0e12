/* trace.h: what calls tell the timeline and the windows. trace_begin is for a thread that keeps a
 * timeline, and the rest for one that is `traced`. */
#ifndef RANKWISE_RUNTIME_MPI_TRACE_H
#define RANKWISE_RUNTIME_MPI_TRACE_H

#include "runtime/mpi/thread.h"

#pragma GCC visibility push(hidden)

void trace_begin(struct mpi_thread *c);
void trace_sent(struct mpi_thread *c, const struct operation *send, uint64_t bytes);
void trace_received(struct mpi_thread *c, const struct operation *receive, uint64_t bytes);
void trace_end(struct mpi_thread *c);

#pragma GCC visibility pop

#endif
