/* wrapper.h: the shape of a C wrapper, which each row of mpi_calls.def fills in.
 *
 * MPI_X passes on to the next MPI_X, so another preloaded tool still sees the call. We define
 * PMPI_X too, since MPI's Fortran bindings call that, once they have turned the arguments into C's.
 *
 * To do more for a call, add a function to its row's `before` or `after`. It can take any of the
 * row's parameters; abi.h says how to read handles, and is the place for one more constant.
 * A few calls have a second way through, in steady.h, which then needs the same. */
#ifndef RANKWISE_RUNTIME_MPI_WRAPPER_H
#define RANKWISE_RUNTIME_MPI_WRAPPER_H

#include "runtime/core/symbol.h"
#include "runtime/mpi/agreement.h"
#include "runtime/mpi/epochs.h"
#include "runtime/mpi/errors.h"
#include "runtime/mpi/failure.h"
#include "runtime/mpi/handles.h"
#include "runtime/mpi/lend.h"
#include "runtime/mpi/parameters.h"
#include "runtime/mpi/pending.h"
#include "runtime/mpi/request.h"
#include "runtime/mpi/steady.h"

#define NOTHING (void)0

/* Such calls take microseconds, so their wrappers are made small instead of fast. */
#define IS_COSTLY(kind, traits)                                                                    \
    ((kind) == KIND_FILE || (kind) == KIND_COMMUNICATOR || (kind) == KIND_UNKNOWN ||               \
     (traits)&IS_PERSISTENT)

/* One store each, so that they can be shown if the call fails. */
#define KEEP_ARGUMENT(name) (void)(*kept++ = (name))
#define KEEP_ARGUMENTS(...)                                                                        \
    volatile uintptr_t *kept = c->arguments;                                                       \
    MAP(KEEP_ARGUMENT, __VA_ARGS__)

#define CANNOT_BLOCK(c, kind, traits)                                                              \
    ((kind) == KIND_COLLECTIVE                                                                     \
         ? (c)->comm->record->size == 1                                                            \
         : ((kind) == KIND_SEND || (kind) == KIND_RECEIVE) &&                                      \
               ((traits)&IS_NONBLOCKING || (c)->in.activity->current.peer == PEER_NONE))

/* Those that move data say more in their rows. Programs that free a communicator on only some of
 * its members come to no harm. */
#define IS_PLAIN_COLLECTIVE(id, kind, traits)                                                      \
    ((traits)&IS_COLLECTIVE && (kind) != KIND_COLLECTIVE && (id) != CALL_Comm_free)

#define FIRST_OF(first, ...) first

#define WRAPPER(Name, id, kind, traits, parameters, before, after)                                 \
    INLINE int record_##Name(struct mpi_thread *c, const void *address, TYPED parameters)          \
    {                                                                                              \
        if (UNLIKELY(checks.strict))                                                               \
            pending_begin_call(c);                                                                 \
        before;                                                                                    \
        if (IS_PLAIN_COLLECTIVE(id, kind, traits))                                                 \
            agree_on_call(c);                                                                      \
        bool cannot_block = CANNOT_BLOCK(c, kind, traits);                                         \
        if (!cannot_block && UNLIKELY(c->is_untimed))                                              \
            call_start_clock(c);                                                                   \
        int result = ((int (*)(TYPED parameters))c->site->next)parameters;                         \
        call_returned_paced(c, cannot_block ? &c->site->pace : NULL);                              \
        if (LIKELY(result == ABI_SUCCESS)) {                                                       \
            after;                                                                                 \
            if (IS_STEADY(id))                                                                     \
                steady_consider(c, id, address);                                                   \
        } else {                                                                                   \
            failure_note(result);                                                                  \
            if ((kind) == KIND_WAIT || (kind) == KIND_TEST)                                        \
                request_freed(c);                                                                  \
        }                                                                                          \
        if (UNLIKELY(checks.strict))                                                               \
            pending_end_call(c, result == ABI_SUCCESS);                                            \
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
        struct plan *plan =                                                                        \
            IS_STEADY(id) && mpi_ready ? plan_find(mpi_ready, &entry, CALLER.address) : NULL;      \
        if (IS_STEADY(id) && LIKELY(plan)) {                                                       \
            struct steady s = {mpi_ready,          plan, id, CALLER, COUNT_WORDS parameters,       \
                               {NAMES parameters}, 0,    0};                                       \
            if (LIKELY(STEADY_CALL(id, &s)))                                                       \
                return s.result;                                                                   \
        }                                                                                          \
        handles_before(id, FIRST_OF parameters);                                                   \
        struct mpi_thread *c = IS_COSTLY(kind, traits) ? call_begin_slowly(&entry, id, CALLER)     \
                                                       : call_begin(&entry, id, CALLER);           \
        if (LIKELY(c)) {                                                                           \
            KEEP_ARGUMENTS parameters;                                                             \
            return record_##Name(c, CALLER.address, CASTS parameters);                             \
        }                                                                                          \
        return ((__typeof__(our_MPI_##Name) *)entry_next(&entry))parameters;                       \
    }                                                                                              \
                                                                                                   \
    SYMBOL(int, PMPI_##Name, WORDS parameters)                                                     \
    {                                                                                              \
        static struct entry entry = {.name = "PMPI_" #Name, .call = id};                           \
        if (call_hand_over(&entry, CALLER))                                                        \
            return our_MPI_##Name parameters;                                                      \
        handles_before(id, FIRST_OF parameters);                                                   \
        return ((__typeof__(our_MPI_##Name) *)entry_next(&entry))parameters;                       \
    }

#endif
