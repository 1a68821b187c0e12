/* in_call.h: which MPI call this thread is in, for the parts that are built without MPI.
 * Signal-safe. */
#ifndef RANKWISE_RUNTIME_CORE_IN_CALL_H
#define RANKWISE_RUNTIME_CORE_IN_CALL_H

#include "rundir/records/mpi_calls.h"
#include "runtime/core/recorder.h"

/* How a struct mpi_thread begins. */
struct mpi_in_call {
    struct activity_record *activity; /* `current` has the call and its site */
    const void *caller;               /* the raw return address into the program */
    const void *frame;                /* its stack pointer, before the call */
    const char *file_name;            /* what MPI_File_open was given, while in that call */
};

/* NULL if the thread is in no MPI call. */
static inline const struct mpi_in_call *mpi_in_call(void)
{
    const struct recorder_thread *self = recorder_self;
    const struct mpi_in_call *in = self ? (const struct mpi_in_call *)self->mpi : NULL;
    return in && in->activity->current.call ? in : NULL;
}

#endif
