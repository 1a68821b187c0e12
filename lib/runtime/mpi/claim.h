/* claim.h: the requests of a wait or test, from before the call to their completion. It is inline
 * for steady.h; all others use it through request.h. */
#ifndef RANKWISE_RUNTIME_MPI_CLAIM_H
#define RANKWISE_RUNTIME_MPI_CLAIM_H

#include "runtime/mpi/message.h"
#include "runtime/mpi/request_table.h"

#pragma GCC visibility push(hidden)

/* What a claim has found for a request that finished at once. */
#define AT_ONCE ((struct request *)1)

INLINE bool claim_is_kept(const struct request *found)
{
    return (uintptr_t)found > (uintptr_t)AT_ONCE;
}

/* The call in progress has left a request in *MADE, which is not persistent. ADDRESS is the
 * program's variable for it, or NULL if that is not known. */
INLINE void claim_made(struct mpi_thread *c, const struct mpi_handles *made, const void *address,
                       bool receives, struct origin_record *origin)
{
    mpi_handle handle = abi_handle_at(made, 0);
    request_table_lock();
    if (handle == request_table.finished_at_once) {
        origin->at_once++;
        request_table.at_once_count++;
        *request_table_at_once(address, true) = (struct at_once){address, origin};
    } else if (!receives || c->in.activity->current.peer != PEER_NONE ||
               c->in.activity->current.call != CALL_Irecv) {
        request_table_add(c, handle, receives, origin);
    }
    request_table_unlock();
}

INLINE struct request *claim_one(mpi_handle handle, uint64_t stamp)
{
    struct request *request = *request_table_bucket(handle);
    while (request && UNLIKELY(request->handle != handle || request->stamp == stamp))
        request = request->next;
    if (request)
        request->stamp = stamp;
    return request;
}

/* KIND is abi.kind, here and below. COUNT is at most claim.room. Returns whether a receive is
 * awaited. */
INLINE bool claim_all(struct mpi_thread *c, enum abi_kind kind, int count,
                      const struct mpi_handles *handles, bool awaiting)
{
    struct claim *claim = &c->claim;
    bool any_receive = false;
    claim->stamp++;
    claim->handles = handles;
    claim->count = count;
    claim->any_active = false;
    request_table_lock();
    for (int64_t i = 0; i < count; i++) {
        struct claimed *item = &claim->items[i];
        mpi_handle handle = item->handle = abi_handle_in(kind, handles, i);
        item->request = NULL;
        if (handle == abi.no_request)
            continue;
        struct request *request =
            handle == request_table.finished_at_once ? AT_ONCE : claim_one(handle, claim->stamp);
        if (awaiting && claim_is_kept(request)) {
            struct request_record *record = request->record;
            if (UNLIKELY(!record->started.call))
                continue; /* persistent, and not started */
            record->awaited_by = c->thread->id;
            record->awaited_at = (uint32_t)c->in.activity->progress;
            any_receive |= request->receives;
        }
        claim->any_active = true;
        item->request = request;
    }
    request_table_unlock();
    return any_receive;
}

/* For a call that has a status for each request. Returns those to pass on to MPI. */
INLINE struct mpi_status *claim_each(struct mpi_thread *c, enum abi_kind kind, int count,
                                     const struct mpi_handles *handles, struct mpi_status *statuses)
{
    if (claim_all(c, kind, count, handles, true) && status_is_ignored(statuses))
        statuses = c->claim.statuses;
    c->claim.given_statuses = status_is_ignored(statuses) ? NULL : statuses;
    return statuses;
}

/* The rest need the table's lock. */

INLINE void claim_release_at_once(const void *address)
{
    struct at_once *known = request_table_at_once(address, false);
    request_table.at_once_count--;
    if (LIKELY(address && known->address == address && known->origin->at_once)) {
        known->origin->at_once--;
        known->address = NULL;
    } else {
        checks.record->at_once_unplaced++;
    }
}

/* Only a receive is sure to have a STATUS. Returns the bytes that it got. */
INLINE uint64_t claim_complete(struct mpi_thread *c, enum abi_kind kind, struct request *request,
                               const void *address, const struct mpi_status *status)
{
    uint64_t bytes = 0;
    if (!claim_is_kept(request)) {
        if (request)
            claim_release_at_once(address);
        return 0;
    }
    if (request->receives) {
        struct arrival arrival = status_read_in(kind, status);
        if (LIKELY(!arrival.cancelled))
            bytes = message_arrived(c, &request->record->started, request->sources, arrival);
    }
    if (UNLIKELY(request->persistent))
        request->record->started.call = CALL_NONE;
    else
        request_table_remove(request);
    return bytes;
}

#pragma GCC visibility pop

#endif
