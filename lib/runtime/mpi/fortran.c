/* The Fortran entry points. They read no argument: each notes the program's line and passes on
 * to MPI's own binding, which calls our C wrapper with handles and sentinels already converted. */
#include "runtime/core/symbol.h"
#include "runtime/mpi/call.h"
#include "runtime/mpi/misuse.h"
#include "runtime/mpi/parameters.h"

__attribute__((noinline)) static struct mpi_thread *
hand_over(const struct entry *entry, struct caller caller, uintptr_t requests)
{
    struct mpi_thread *c = call_thread(caller.frame);
    if (c) {
        c->handover = (struct handover){
            .call = entry->call, .caller = caller, .requests = (const int32_t *)requests};
        mpi_ready = NULL;
    } else if (mpi_in_call()) {
        misuse_unseen(mpi_in_call()->activity->current.call, entry->call);
    }
    return c;
}

/* A binding may answer by itself, as Open MPI's does when it is to wait for no requests. */
__attribute__((noinline)) static void count_if_unseen(struct mpi_thread *c, struct entry *entry,
                                                      struct caller caller)
{
    if (c && c->handover.call && call_begin_slowly(entry, entry->call, caller)) {
        call_returned(c);
        call_found(c, false);
        call_end_slowly(c, entry->call, mpi_call_info(entry->call)->traits);
    }
}

/* The argument that has a call's requests: the last of a call that makes one, the first of a call
 * that takes one, and the second of a call that takes several. For other calls it is not used. */
#define REQUESTS_OF(id, traits, ...)                                                               \
    ((traits) & (IS_NONBLOCKING | IS_PERSISTENT)                                                   \
         ? ((uintptr_t[]){__VA_ARGS__})[COUNT_WORDS(__VA_ARGS__) - 1]                              \
         : ((uintptr_t[]){                                                                         \
               __VA_ARGS__,                                                                        \
               0})[(id) != CALL_Wait && (id) != CALL_Test && (id) != CALL_Request_free])

/* After C's parameters come the error code, and the lengths of up to two strings. */
#define FORTRAN_SYMBOL(symbol, id, traits, parameters)                                             \
    SYMBOL(void, symbol, WORDS parameters, WORDS(error, length1, length2))                         \
    {                                                                                              \
        static struct entry entry = {.name = #symbol, .call = id};                                 \
        __typeof__(our_##symbol) *next = entry_next(&entry);                                       \
        struct mpi_thread *c =                                                                     \
            hand_over(&entry, CALLER, REQUESTS_OF(id, traits, NAMES parameters));                  \
        next(NAMES parameters, error, length1, length2);                                           \
        count_if_unseen(c, &entry, CALLER);                                                        \
    }

/* The standard's names for mpif.h and `use mpi`, and for `use mpi_f08` without and with array
 * descriptors; then MPICH's for large counts, before and since its release 4.2. */
#define F08_SYMBOLS(name, end, id, traits, parameters)                                             \
    FORTRAN_SYMBOL(name##f08##end, id, traits, parameters)                                         \
    FORTRAN_SYMBOL(name##f08ts##end, id, traits, parameters)
#define CALL(Name, name, forms, kind, traits, parameters, ...)                                     \
    IF_PLAIN(forms, FORTRAN_SYMBOL(mpi_##name##_, CALL_##Name, traits, parameters))                \
    IF_PLAIN(forms, F08_SYMBOLS(mpi_##name##_, _, CALL_##Name, traits, parameters))                \
    IF_LARGE(forms, F08_SYMBOLS(mpi_##name##_, _large_, CALL_##Name, traits, parameters))          \
    IF_LARGE(forms, F08_SYMBOLS(mpi_##name##_c_, _, CALL_##Name, traits, parameters))
#include "rundir/records/mpi_calls.def"

FORTRAN_SYMBOL(mpi_win_allocate_cptr_, CALL_Win_allocate, 0,
               (extent, unit, info, comm, buf, newwin))
FORTRAN_SYMBOL(mpi_win_allocate_shared_cptr_, CALL_Win_allocate_shared, 0,
               (extent, unit, info, comm, buf, newwin))
