/* request_table.h: the live requests, by handle. What runs for every request is inline.
 *
 * One table serves all threads, since any of them may complete a request. A handle can be in it
 * twice: MPI may give it to another thread before the wait that freed it has told us. */
#ifndef RANKWISE_RUNTIME_MPI_REQUEST_TABLE_H
#define RANKWISE_RUNTIME_MPI_REQUEST_TABLE_H

#include "runtime/mpi/call.h"

#include <pthread.h>

#pragma GCC visibility push(hidden)

struct request {
    mpi_handle handle;
    struct request *next; /* in its bucket, or among the free ones */
    struct request_record *record;
    struct origin_record *origin;
    const struct group *sources;
    uint64_t stamp; /* of the latest claim */
    bool persistent, receives;
    /* The first requests have their records in the rank's table, where a hang's diagnosis finds
     * them. The rest have private ones, which keep the totals right, and are reused last. */
    bool is_private;
    uint16_t call;
    uint64_t sent, received; /* by each start */
};

enum { AT_ONCE_SLOTS = 1024 };

extern struct request_table {
    struct request **buckets;
    uint32_t bucket_shift;
    struct request *first_free[2]; /* by `is_private` */
    /* What MPI returns for every send that has finished at once. */
    mpi_handle finished_at_once;
    /* So the variable that holds one is all that tells which line made it. */
    struct at_once {
        const void *address;
        struct origin_record *origin;
    } * at_once;
    uint64_t at_once_count; /* that no wait has had yet */
    pthread_mutex_t mutex;
} request_table;

/* Once MPI has started. */
void request_table_start(void);

INLINE void request_table_lock(void)
{
    if (UNLIKELY(mpi_state.threaded))
        pthread_mutex_lock(&request_table.mutex);
}

INLINE void request_table_unlock(void)
{
    if (UNLIKELY(mpi_state.threaded))
        pthread_mutex_unlock(&request_table.mutex);
}

/* The rest need the lock. */

INLINE struct request **request_table_bucket(mpi_handle handle)
{
    return &request_table.buckets[(uint32_t)handle * 0x9e3779b1U >> request_table.bucket_shift];
}

/* The slot that has ADDRESS, or, if IS_NEW, one that is free. Failing that, the first that it may
 * have. Threads' stacks lie megabytes apart, with their variables at the same offsets. */
INLINE struct at_once *request_table_at_once(const void *address, bool is_new)
{
    enum { TRIES = 8, STRIDE = 37 };
    uintptr_t first = (uintptr_t)address / sizeof(uint32_t) + ((uintptr_t)address >> 20) * STRIDE;
    for (uintptr_t try = 0;; try++) {
        struct at_once *slot =
            &request_table.at_once[(first + try % TRIES * STRIDE) % AT_ONCE_SLOTS];
        if (LIKELY(slot->address == address || (is_new && !slot->address)) || try == TRIES)
            return slot;
    }
}

/* For when no shared request is free. NULL if memory has run out. */
struct request *request_table_take_other(void);

/* The call in progress has made HANDLE. The result may be NULL. */
INLINE struct request *request_table_add(const struct mpi_thread *c, mpi_handle handle,
                                         bool receives, struct origin_record *origin)
{
    struct request *request = request_table.first_free[false];
    if (LIKELY(request))
        request_table.first_free[false] = request->next;
    else if (!(request = request_table_take_other()))
        return NULL;
    struct request **bucket = request_table_bucket(handle);
    *request->record = (struct request_record){
        .started = c->in.activity->current, .buffer = c->buffer, .bytes = c->room};
    request->handle = handle;
    request->next = *bucket;
    request->origin = origin;
    request->sources = c->sources;
    request->persistent = false;
    request->receives = receives;
    origin->live++;
    *bucket = request;
    return request;
}

INLINE void request_table_remove(struct request *request)
{
    struct request **link = request_table_bucket(request->handle);
    for (; UNLIKELY(*link != request); link = &(*link)->next)
        if (!*link)
            return;
    *link = request->next;
    request->origin->live--;
    request->record->started.call = CALL_NONE;
    request->next = request_table.first_free[request->is_private];
    request_table.first_free[request->is_private] = request;
}

#pragma GCC visibility pop

#endif
