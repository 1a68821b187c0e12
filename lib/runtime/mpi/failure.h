/* failure.h: what an MPI error means for the checks. */
#ifndef RANKWISE_RUNTIME_MPI_FAILURE_H
#define RANKWISE_RUNTIME_MPI_FAILURE_H

#include "runtime/mpi/thread.h"

#pragma GCC visibility push(hidden)

/* The call in progress on this thread, if any, has failed with CODE. */
void failure_note(int code);

#pragma GCC visibility pop

#endif
