/* errors.h: seeing an MPI error that ends the job, so that it leaves a backtrace.
 * A handler of ours stands in for MPI_ERRORS_ARE_FATAL, and the program is never shown it. */
#ifndef RANKWISE_RUNTIME_MPI_ERRORS_H
#define RANKWISE_RUNTIME_MPI_ERRORS_H

#include "runtime/mpi/host.h"

#pragma GCC visibility push(hidden)

/* True the first time, if anything is recorded: one failure gets one report. */
bool errors_may_report(void);

/* The job is about to end for the error CODE. */
void errors_report(int code);

/* Once MPI has started. */
void errors_start(void);
/* The program has just set COMM's handler, or been given it in *HANDLER. */
void errors_watch(mpi_handle comm);
void errors_hide(mpi_handle comm, struct mpi_handles *handler);

/* The same two for a window or a file. */
enum errors_of { ERRORS_OF_WINDOW, ERRORS_OF_FILE };
void errors_watch_object(enum errors_of which, mpi_handle object);
void errors_hide_object(enum errors_of which, mpi_handle object, struct mpi_handles *handler);

#pragma GCC visibility pop

#endif
