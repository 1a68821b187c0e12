#include "runtime/mpi/request.h"

#include "runtime/mpi/claim.h"
#include "runtime/mpi/pending.h"

enum { FIRST_ROOM = 128, LATEST_AT_ONCE = 8 };

static bool is_receiving(const struct mpi_thread *c)
{
    enum mpi_kind kind = mpi_call_info(c->in.activity->current.call)->kind;
    return kind == KIND_RECEIVE || kind == KIND_SENDRECV;
}

/* The latest lines whose requests finished at once. They need the table's lock. */
static struct origin_record *latest_at_once[LATEST_AT_ONCE];

static void remember_at_once(struct origin_record *origin)
{
    static unsigned count;
    request_table_lock();
    latest_at_once[count++ % LATEST_AT_ONCE] = origin;
    request_table_unlock();
}

/* A wait for a copy of such a request does not tell whose it was. But when none is left, these
 * lines are cleared, and cannot be blamed for a later leak. */
static void settle_at_once(void)
{
    if (!checks.record->at_once_unplaced || request_table.at_once_count)
        return;
    for (int i = 0; i < LATEST_AT_ONCE; i++)
        if (latest_at_once[i]) {
            checks.record->at_once_unplaced -= latest_at_once[i]->at_once;
            latest_at_once[i]->at_once = 0;
            latest_at_once[i] = NULL;
        }
}

void request_add(struct mpi_thread *c, const struct mpi_handles *made)
{
    enum mpi_call call = c->in.activity->current.call;
    struct origin_record *origin = misuse_origin(c, HANDLE_REQUEST);
    c->strict.request = made;
    claim_made(c, made, pending_variable(c, made, 0),
               call == CALL_Irecv || (call != CALL_Isend && is_receiving(c)), origin);
    if (origin->at_once == 1)
        remember_at_once(origin);
}

void request_keep(struct mpi_thread *c, const struct mpi_handles *made)
{
    struct origin_record *origin = misuse_origin(c, HANDLE_REQUEST);
    c->strict.request = made;
    request_table_lock();
    struct request *request = request_table_add(c, abi_handle_at(made, 0), is_receiving(c), origin);
    if (request) {
        request->persistent = true;
        request->call = request->record->started.call;
        request->record->started.call = CALL_NONE;
        request->sent = request->receives ? 0 : c->sent + c->size;
        request->received = request->receives ? 0 : c->received;
    }
    request_table_unlock();
    c->sent = c->received = 0;
}

/* The old arrays stay: a call that was left by a longjmp may still have them. */
static bool make_room(struct claim *claim, int count)
{
    size_t room = count > FIRST_ROOM / 2 ? 2 * (size_t)count : FIRST_ROOM;
    struct claimed *items = recorder_allocate(room * (sizeof *items + sizeof(struct status_space)));
    if (!items)
        return false;
    claim->items = items;
    claim->statuses = (struct mpi_status *)(items + room);
    claim->room = room;
    return true;
}

/* How many of the program's COUNT requests can be claimed: all or none. */
INLINE int claimable(struct mpi_thread *c, int count, const struct mpi_handles *handles)
{
    bool fits = count >= 0 && handles &&
                (LIKELY((size_t)count <= c->claim.room) || make_room(&c->claim, count));
    return fits ? count : 0;
}

void request_claim(struct mpi_thread *c, int count, const struct mpi_handles *handles)
{
    claim_all(c, abi.kind, claimable(c, count, handles), handles, false);
}

void request_await_one(struct mpi_thread *c, int count, const struct mpi_handles *handles,
                       struct mpi_status **status)
{
    c->claim.given_statuses = NULL;
    if (claim_all(c, abi.kind, claimable(c, count, handles), handles, true))
        message_status(c, status);
}

void request_await_each(struct mpi_thread *c, int count, const struct mpi_handles *handles,
                        struct mpi_status **statuses)
{
    *statuses = claim_each(c, abi.kind, claimable(c, count, handles), handles, *statuses);
}

/* Of the claimed request at INDEX. NULL if it tells nothing. */
INLINE const void *address_of(const struct mpi_thread *c, int index)
{
    return pending_variable(c, c->claim.handles, index);
}

INLINE void complete(struct mpi_thread *c, int index, const struct mpi_status *status)
{
    struct claimed item = c->claim.items[index];
    const void *address = address_of(c, index);
    if (UNLIKELY(checks.strict) && item.handle != abi.no_request)
        pending_completed(c, item.handle, address,
                          claim_is_kept(item.request) && item.request->receives ? status : NULL);
    c->received += claim_complete(c, abi.kind, item.request, address, status);
}

/* A loop that polls several requests goes on testing those that are done, which is no progress. */
void request_peeked(struct mpi_thread *c, bool done)
{
    call_found(c, done && c->claim.any_active);
    if (UNLIKELY(checks.strict) && done && c->claim.count &&
        c->in.activity->current.call == CALL_Request_get_status)
        pending_peeked(c->claim.items[0].handle);
}

void request_all_done(struct mpi_thread *c, bool done, const struct mpi_status *statuses)
{
    request_peeked(c, done);
    if (!done)
        return;
    request_table_lock();
    for (int i = 0; i < c->claim.count; i++)
        complete(c, i, abi_status_at(statuses, i));
    settle_at_once();
    request_table_unlock();
}

void request_some_done(struct mpi_thread *c, int count, const int *indices,
                       const struct mpi_status *statuses)
{
    request_peeked(c, count > 0);
    if (count <= 0)
        return;
    request_table_lock();
    for (int i = 0; i < count; i++)
        if (indices[i] >= 0 && indices[i] < c->claim.count)
            complete(c, indices[i], abi_status_at(statuses, i));
    settle_at_once();
    request_table_unlock();
}

void request_started(struct mpi_thread *c)
{
    request_table_lock();
    for (int i = 0; i < c->claim.count; i++) {
        const struct request *request = c->claim.items[i].request;
        if (!claim_is_kept(request) || !request->persistent)
            continue;
        if (UNLIKELY(checks.strict))
            pending_started(c, request->handle);
        request->record->awaited_by = 0;
        request->record->started.call = request->call;
        c->sent += request->sent;
        c->received += request->received;
        if (mpi_call_info(request->call)->kind == KIND_SEND)
            message_begun(c, &request->record->started, request->sent);
    }
    request_table_unlock();
}

void request_freed(struct mpi_thread *c)
{
    request_table_lock();
    for (int i = 0; i < c->claim.count; i++) {
        struct request *request = c->claim.items[i].request;
        if (abi_handle_at(c->claim.handles, i) != abi.no_request)
            continue;
        if (checks.strict)
            pending_freed(c, c->claim.items[i].handle, address_of(c, i));
        if (claim_is_kept(request) && request->receives && request->record->started.call)
            misuse_flag(CHECKS_MESSAGES_UNSURE | CHECKS_EVENTS_CUT);
        if (request == AT_ONCE)
            claim_release_at_once(address_of(c, i));
        else if (request)
            request_table_remove(request);
    }
    request_table_unlock();
}

const struct request_record *request_claimed_receive(const struct mpi_thread *c, int index)
{
    const struct request *request = c->claim.items[index].request;
    return claim_is_kept(request) && request->receives ? request->record : NULL;
}

/* A send was counted when it began, and nothing here learns whether the cancel worked. */
void request_cancelled(struct mpi_thread *c)
{
    c->has_cancelled = true;
    if (!c->claim.count || !request_claimed_receive(c, 0))
        misuse_flag(CHECKS_MESSAGES_UNSURE | CHECKS_UNORDERED);
}

/* At the top of the address space, where no handle of MPI's is. */
static mpi_handle lock_handle(int32_t peer)
{
    return ~(mpi_handle)(peer - PEER_UNKNOWN);
}

void request_locked(struct mpi_thread *c, int assertions)
{
    int32_t peer = c->in.activity->current.peer;
    if (peer == PEER_NONE || assertions & abi.mode_nocheck)
        return;
    static struct origin_record uncounted;
    request_table_lock();
    request_table_add(c, lock_handle(peer), false, &uncounted);
    request_table_unlock();
}

void request_unlocked(struct mpi_thread *c)
{
    const struct operation *current = &c->in.activity->current;
    mpi_handle handle = lock_handle(current->peer);
    request_table_lock();
    struct request *request = *request_table_bucket(handle);
    while (request && (request->handle != handle || request->record->started.comm != current->comm))
        request = request->next;
    if (request)
        request_table_remove(request);
    request_table_unlock();
}
