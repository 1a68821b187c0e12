/* wrapper.h: the shape of a C wrapper, which each row of mpi_calls.def fills in.
 *
 * MPI_X passes on to the next MPI_X, so another preloaded tool still sees the call. We define
 * PMPI_X too, since MPI's Fortran bindings call that, once they have turned the arguments into C's.
 */
#ifndef RANKWISE_RUNTIME_MPI_WRAPPER_H
#define RANKWISE_RUNTIME_MPI_WRAPPER_H

#include "runtime/mpi/errors.h"
#include "runtime/mpi/message.h"
#include "runtime/mpi/parameters.h"
#include "runtime/mpi/request.h"

#define NOTHING (void)0

#define WRAPPER(Name, id, kind, traits, parameters, before, after)                                 \
    INLINE int record_##Name(struct mpi_thread *c, TYPED parameters)                               \
    {                                                                                              \
        before;                                                                                    \
        int result = ((__typeof__(PMPI_##Name) *)c->site->next)parameters;                         \
        call_returned(c);                                                                          \
        if (LIKELY(result == MPI_SUCCESS))                                                         \
            after;                                                                                 \
        else if ((kind) == KIND_WAIT || (kind) == KIND_TEST)                                       \
            request_freed(c);                                                                      \
        call_end(c, id, traits);                                                                   \
        return result;                                                                             \
    }                                                                                              \
                                                                                                   \
    SYMBOL(int, MPI_##Name, WORDS parameters)                                                      \
    {                                                                                              \
        static struct entry entry = {.name = "MPI_" #Name, .call = id};                            \
        struct mpi_thread *c = call_begin(&entry, id, CALLER);                                     \
        if (LIKELY(c))                                                                             \
            return record_##Name(c, CASTS parameters);                                             \
        return ((__typeof__(our_MPI_##Name) *)entry_next(&entry))parameters;                       \
    }                                                                                              \
                                                                                                   \
    SYMBOL(int, PMPI_##Name, WORDS parameters)                                                     \
    {                                                                                              \
        static struct entry entry = {.name = "PMPI_" #Name, .call = id};                           \
        if (call_hand_over(&entry, CALLER))                                                        \
            return our_MPI_##Name parameters;                                                      \
        return ((__typeof__(our_MPI_##Name) *)entry_next(&entry))parameters;                       \
    }

#endif
