/* handles.h: which line made each live communicator, window, file, type, group, operator and info.
 * Thread-safe. */
#ifndef RANKWISE_RUNTIME_MPI_HANDLES_H
#define RANKWISE_RUNTIME_MPI_HANDLES_H

#include "runtime/mpi/misuse.h"

#pragma GCC visibility push(hidden)

void handles_add(struct mpi_thread *c, enum handle_kind kind, mpi_handle handle);
void handles_add_comm(struct mpi_thread *c, mpi_handle comm);
void handles_add_group(struct mpi_thread *c, mpi_handle group);
/* NULL for a handle that was not seen being made, or has been freed. */
const struct origin_record *handles_origin(enum handle_kind kind, mpi_handle handle);
/* The handle at POINTER, which may be NULL, is about to be freed. */
void handles_remove(enum handle_kind kind, const void *pointer);

/* The kind that CALL frees, or HANDLE_KINDS. */
INLINE enum handle_kind handles_freed_by(enum mpi_call call)
{
    return call == CALL_Comm_free || call == CALL_Comm_disconnect ? HANDLE_COMM
           : call == CALL_Win_free                                ? HANDLE_WINDOW
           : call == CALL_File_close                              ? HANDLE_FILE
           : call == CALL_Type_free                               ? HANDLE_TYPE
           : call == CALL_Group_free                              ? HANDLE_GROUP
           : call == CALL_Op_free                                 ? HANDLE_OP
           : call == CALL_Info_free                               ? HANDLE_INFO
                                                                  : HANDLE_KINDS;
}

/* For every call, recorded or not: libraries free their handles in callbacks inside other calls. */
INLINE void handles_before(enum mpi_call call, uintptr_t first_argument)
{
    if (handles_freed_by(call) != HANDLE_KINDS)
        handles_remove(handles_freed_by(call), (const void *)first_argument);
}

#pragma GCC visibility pop

#endif
