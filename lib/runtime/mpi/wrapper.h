/* wrapper.h: the shape of a C wrapper, which each row of mpi_calls.def fills in.
 *
 * MPI_X passes on to the next MPI_X, so another preloaded tool still sees the call. We define
 * PMPI_X too, since MPI's Fortran bindings call that, once they have turned the arguments into C's.
 *
 * To do more for a call, add a function to its row's `before` or `after`. It can take any of the
 * row's parameters; abi.h says how to read handles, and is the place for one more constant. */
#ifndef RANKWISE_RUNTIME_MPI_WRAPPER_H
#define RANKWISE_RUNTIME_MPI_WRAPPER_H

#include "runtime/core/symbol.h"
#include "runtime/mpi/errors.h"
#include "runtime/mpi/message.h"
#include "runtime/mpi/parameters.h"
#include "runtime/mpi/request.h"

#define NOTHING (void)0

/* Such calls take microseconds, so their wrappers are made small instead of fast. */
#define IS_COSTLY(kind, traits)                                                                    \
    ((kind) == KIND_FILE || (kind) == KIND_COMMUNICATOR || (traits)&IS_PERSISTENT)

/* One store each, so that they can be shown if the call fails. */
#define KEEP_ARGUMENT(name) (void)(*kept++ = (name))
#define KEEP_ARGUMENTS(...)                                                                        \
    volatile uintptr_t *kept = c->arguments;                                                       \
    MAP(KEEP_ARGUMENT, __VA_ARGS__)

#define WRAPPER(Name, id, kind, traits, parameters, before, after)                                 \
    INLINE int record_##Name(struct mpi_thread *c, TYPED parameters)                               \
    {                                                                                              \
        before;                                                                                    \
        int result = ((int (*)(TYPED parameters))c->site->next)parameters;                         \
        call_returned(c);                                                                          \
        if (LIKELY(result == ABI_SUCCESS))                                                         \
            after;                                                                                 \
        else if ((kind) == KIND_WAIT || (kind) == KIND_TEST)                                       \
            request_freed(c);                                                                      \
        if (IS_COSTLY(kind, traits))                                                               \
            call_end_slowly(c, id, traits);                                                        \
        else                                                                                       \
            call_end(c, id, traits);                                                               \
        return result;                                                                             \
    }                                                                                              \
                                                                                                   \
    SYMBOL(int, MPI_##Name, WORDS parameters)                                                      \
    {                                                                                              \
        static struct entry entry = {.name = "MPI_" #Name, .call = id};                            \
        struct mpi_thread *c = IS_COSTLY(kind, traits) ? call_begin_slowly(&entry, id, CALLER)     \
                                                       : call_begin(&entry, id, CALLER);           \
        if (LIKELY(c)) {                                                                           \
            KEEP_ARGUMENTS parameters;                                                             \
            return record_##Name(c, CASTS parameters);                                             \
        }                                                                                          \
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
