/* crash.h: what the MPI wrappers tell the crash handler. */
#ifndef RANKWISE_RUNTIME_CRASH_H
#define RANKWISE_RUNTIME_CRASH_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Around a library's start-up, such as MPI_Init. Our floating-point traps are masked meanwhile, and
 * threads that it starts count as its helpers. Pairs may nest. */
void crash_library_starting(void);
void crash_library_started(void);

/* The address whose fault is being reported, or 0. */
extern uintptr_t crash_fault_address;

/* Write Backtrace.RANK from here, and save. Call them just before MPI ends the job. */
void crash_mpi_abort(int code);
void crash_mpi_error(int code, const char *message);

#pragma GCC visibility pop

#endif
