/* One table serves all threads, since any of them may complete a request. A handle can be in it
 * twice: MPI may give it to another thread before the wait that freed it has told us. */
#include "runtime/mpi/request.h"

#include "runtime/mpi/message.h"
#include "runtime/mpi/pending.h"

#include <pthread.h>
#include <string.h>

enum { FIRST_BUCKET_BITS = 12, REQUESTS_PER_BUCKET = 4, FIRST_ROOM = 128, SPARE_RECORDS = 4096 };
enum { AT_ONCE_BITS = 9 };

struct request {
    mpi_handle handle;
    uint32_t next; /* id, in its bucket or among the free ones */
    uint16_t call;
    bool persistent, receives;
    uint64_t stamp; /* of the latest claim */
    const struct group *sources;
    uint64_t sent, received; /* by each start */
    struct request_record *record;
    struct origin_record *origin;
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct request *requests; /* by id */
static uint32_t request_count, request_room;
static uint32_t *buckets, bucket_shift;
/* The first ids have their records in the rank's table, where a hang's diagnosis finds them. The
 * rest have private ones, which keep the totals right, and are reused last. */
static uint32_t shared_count, first_free_shared, first_free_private;
/* What MPI returns for every send that has finished at once. */
static mpi_handle finished_at_once;
/* So the variable that holds one is all that tells which line made it. */
static struct at_once {
    const void *address;
    struct origin_record *origin;
} at_once[1 << AT_ONCE_BITS];
/* In place of the id of such a request. */
#define AT_ONCE UINT32_MAX

static inline void lock(void)
{
    if (mpi_state.threaded)
        pthread_mutex_lock(&mutex);
}

static inline void unlock(void)
{
    if (mpi_state.threaded)
        pthread_mutex_unlock(&mutex);
}

static inline uint32_t *bucket_of(mpi_handle handle)
{
    return &buckets[(uint32_t)handle * 0x9e3779b1U >> bucket_shift];
}

static inline struct at_once *at_once_for(const void *address)
{
    return &at_once[((uintptr_t)address >> (abi.kind == ABI_MPICH ? 2 : 3)) % (1 << AT_ONCE_BITS)];
}

static inline bool is_kept(uint32_t id)
{
    return id && id != AT_ONCE;
}

static inline struct operation *operation_of(uint32_t id)
{
    return &requests[id].record->started;
}

/* Put the chain that starts at ID into the new buckets, in the same order. */
static void rehash(uint32_t id)
{
    while (id) {
        uint32_t *link = bucket_of(requests[id].handle);
        while (*link)
            link = &requests[*link].next;
        *link = id;
        id = requests[id].next;
        requests[*link].next = 0;
    }
}

/* Double the table, or make the first one. */
static bool grow(void)
{
    uint32_t room = request_room ? 2 * request_room : REQUESTS_PER_BUCKET << FIRST_BUCKET_BITS;
    uint32_t bucket_count = room / REQUESTS_PER_BUCKET;
    struct request *larger =
        recorder_allocate((room + 1UL) * sizeof *larger + bucket_count * sizeof *buckets);
    if (!larger)
        return false;
    const uint32_t *old_buckets = buckets;
    if (request_count)
        memcpy(larger, requests, (request_count + 1UL) * sizeof *requests);
    requests = larger;
    buckets = (uint32_t *)(larger + room + 1);
    bucket_shift = 32 - __builtin_ctz(bucket_count);
    for (uint32_t i = 0; i < request_room / REQUESTS_PER_BUCKET; i++)
        rehash(old_buckets[i]);
    request_room = room;
    return true;
}

void request_start(void)
{
    static uint32_t no_requests[2];
    buckets = no_requests;
    bucket_shift = 31;

    mpi_handle first = abi.no_request, second = abi.no_request;
    host.Isend(NULL, 0, abi.byte, abi.proc_null, 0, abi.self, abi_handles(&first));
    host.Isend(NULL, 0, abi.byte, abi.proc_null, 0, abi.self, abi_handles(&second));
    finished_at_once = first == second ? first : abi.no_request;
    host.Wait(abi_handles(&first), (struct mpi_status *)abi.no_status);
    host.Wait(abi_handles(&second), (struct mpi_status *)abi.no_status);
}

static struct request_record *new_record(void)
{
    static struct request_record *spare;
    static uint32_t spare_count;
    struct request_record *record = SEGMENT_ADD(recorder_segment, request);
    if (record) {
        shared_count++;
        return record;
    }
    if (!spare_count && (spare = recorder_allocate(SPARE_RECORDS * sizeof *spare)))
        spare_count = SPARE_RECORDS;
    return spare_count ? &spare[--spare_count] : NULL;
}

/* 0 if memory has run out. */
__attribute__((noinline)) static uint32_t take_other_id(void)
{
    uint32_t id = first_free_private;
    if (id) {
        first_free_private = requests[id].next;
        return id;
    }
    struct request_record *record = request_count < request_room || grow() ? new_record() : NULL;
    if (!record) {
        table_overflowed(TABLE_request);
        return 0;
    }
    requests[++request_count].record = record;
    return request_count;
}

/* Call it with the lock held. The result is valid until that is released, and may be NULL. */
INLINE struct request *add(struct mpi_thread *c, mpi_handle handle, bool receives,
                           struct origin_record *origin)
{
    uint32_t id = first_free_shared;
    if (LIKELY(id))
        first_free_shared = requests[id].next;
    else if (!(id = take_other_id()))
        return NULL;
    const struct operation *current = &c->in.activity->current;
    struct request *request = &requests[id];
    uint32_t *bucket = bucket_of(handle);
    request->handle = handle;
    request->next = *bucket;
    request->persistent = false;
    request->receives = receives;
    request->stamp = 0;
    request->sources = c->sources;
    request->origin = origin;
    origin->live++;
    *request->record =
        (struct request_record){.started = *current, .buffer = c->buffer, .bytes = c->room};
    *bucket = id;
    return request;
}

static bool is_receiving(const struct mpi_thread *c)
{
    enum mpi_kind kind = mpi_call_info(c->in.activity->current.call)->kind;
    return kind == KIND_RECEIVE || kind == KIND_SENDRECV;
}

void request_add(struct mpi_thread *c, const struct mpi_handles *made)
{
    const struct operation *current = &c->in.activity->current;
    mpi_handle handle = abi_handle_at(made, 0);
    bool is_irecv = current->call == CALL_Irecv;
    struct origin_record *origin = misuse_origin(c, HANDLE_REQUEST);
    c->strict.request = made;
    if (handle == finished_at_once) {
        lock();
        origin->at_once++;
        *at_once_for(made) = (struct at_once){made, origin};
        unlock();
        return;
    }
    if (is_irecv && current->peer == PEER_NONE)
        return;
    bool receives = is_irecv || (current->call != CALL_Isend && is_receiving(c));
    lock();
    add(c, handle, receives, origin);
    unlock();
}

void request_keep(struct mpi_thread *c, const struct mpi_handles *made)
{
    struct origin_record *origin = misuse_origin(c, HANDLE_REQUEST);
    c->strict.request = made;
    lock();
    struct request *request = add(c, abi_handle_at(made, 0), is_receiving(c), origin);
    if (request) {
        request->persistent = true;
        request->call = request->record->started.call;
        request->record->started.call = CALL_NONE;
        request->sent = request->receives ? 0 : c->sent + c->size;
        request->received = request->receives ? 0 : c->received;
    }
    unlock();
    c->sent = c->received = 0;
}

INLINE void release(uint32_t id)
{
    uint32_t *link = bucket_of(requests[id].handle);
    while (*link && *link != id)
        link = &requests[*link].next;
    if (!*link)
        return;
    uint32_t *first_free = LIKELY(id <= shared_count) ? &first_free_shared : &first_free_private;
    *link = requests[id].next;
    requests[id].origin->live--;
    operation_of(id)->call = CALL_NONE;
    requests[id].next = *first_free;
    *first_free = id;
}

/* The old arrays stay: a call that was left by a longjmp may still have them. */
static bool make_room(struct claim *claim, int count)
{
    size_t room = count > FIRST_ROOM / 2 ? 2 * (size_t)count : FIRST_ROOM;
    struct status_space *statuses =
        recorder_allocate(room * (sizeof *statuses + sizeof *claim->before + sizeof *claim->ids));
    if (!statuses)
        return false;
    claim->statuses = (struct mpi_status *)statuses;
    claim->before = (mpi_handle *)(statuses + room);
    claim->ids = (uint32_t *)(claim->before + room);
    claim->room = room;
    return true;
}

static inline uint32_t claim_one(struct claim *claim, mpi_handle handle)
{
    uint32_t id = handle == finished_at_once ? 0 : *bucket_of(handle);
    while (id && (requests[id].handle != handle || requests[id].stamp == claim->stamp))
        id = requests[id].next;
    if (id)
        requests[id].stamp = claim->stamp;
    return id;
}

INLINE void claim_all(struct mpi_thread *c, int count, const struct mpi_handles *handles,
                      bool awaiting)
{
    struct claim *claim = &c->claim;
    if (count < 0 || !handles ||
        (UNLIKELY((size_t)count > claim->room) && !make_room(claim, count)))
        count = 0;
    claim->handles = handles;
    claim->count = count;
    claim->any_active = claim->any_receive = false;
    claim->stamp++;
    lock();
    for (int i = 0; i < count; i++) {
        mpi_handle handle = abi_handle_at(handles, i);
        bool exists = handle != abi.no_request;
        uint32_t id = exists ? claim_one(claim, handle) : 0;
        if (id && awaiting && !operation_of(id)->call) {
            exists = false; /* persistent, and not started */
            id = 0;
        } else if (id && awaiting) {
            requests[id].record->awaited_by = c->thread->id;
            requests[id].record->awaited_at = (uint32_t)c->in.activity->progress;
            claim->any_receive |= requests[id].receives;
        }
        claim->any_active |= exists;
        claim->ids[i] = exists && handle == finished_at_once ? AT_ONCE : id;
        claim->before[i] = handle;
    }
    unlock();
}

void request_claim(struct mpi_thread *c, int count, const struct mpi_handles *handles)
{
    claim_all(c, count, handles, false);
}

void request_await_one(struct mpi_thread *c, int count, const struct mpi_handles *handles,
                       struct mpi_status **status)
{
    claim_all(c, count, handles, true);
    c->claim.given_statuses = NULL;
    if (c->claim.any_receive)
        message_status(c, status);
}

void request_await_each(struct mpi_thread *c, int count, const struct mpi_handles *handles,
                        struct mpi_status **statuses)
{
    claim_all(c, count, handles, true);
    if (c->claim.any_receive && status_is_ignored(*statuses))
        *statuses = c->claim.statuses;
    c->claim.given_statuses = status_is_ignored(*statuses) ? NULL : *statuses;
}

/* Of the claimed request at INDEX. NULL if it tells nothing. */
INLINE const void *address_of(const struct mpi_thread *c, int index)
{
    size_t size = abi.kind == ABI_MPICH ? sizeof(uint32_t) : sizeof(mpi_handle);
    return pending_are_handles_moved(c) ? NULL : (const char *)c->claim.handles + index * size;
}

INLINE void release_at_once(const struct mpi_thread *c, int index)
{
    const void *address = address_of(c, index);
    struct at_once *known = at_once_for(address);
    if (LIKELY(address && known->address == address)) {
        known->origin->at_once--;
        known->address = NULL;
    } else {
        checks.record->at_once_unplaced++;
    }
}

/* Only a receive is sure to have a status. */
INLINE void complete(struct mpi_thread *c, int index, const struct mpi_status *statuses, int at)
{
    uint32_t id = c->claim.ids[index];
    if (UNLIKELY(checks.strict) && c->claim.before[index] != abi.no_request)
        pending_completed(c, c->claim.before[index], address_of(c, index),
                          is_kept(id) && requests[id].receives ? abi_status_at(statuses, at)
                                                               : NULL);
    if (id == AT_ONCE)
        release_at_once(c, index);
    if (!is_kept(id))
        return;
    if (requests[id].receives) {
        struct arrival arrival = status_read(abi_status_at(statuses, at));
        struct operation receive = *operation_of(id);
        if (!arrival.cancelled)
            message_arrived(c, &receive, requests[id].sources, arrival);
    }
    if (requests[id].persistent)
        operation_of(id)->call = CALL_NONE;
    else
        release(id);
}

/* A loop that polls several requests goes on testing those that are done, which is no progress. */
void request_peeked(struct mpi_thread *c, bool done)
{
    call_found(c, done && c->claim.any_active);
    if (UNLIKELY(checks.strict) && done && c->claim.count &&
        c->in.activity->current.call == CALL_Request_get_status)
        pending_peeked(c->claim.before[0]);
}

void request_all_done(struct mpi_thread *c, bool done, const struct mpi_status *statuses)
{
    request_peeked(c, done);
    if (!done)
        return;
    lock();
    for (int i = 0; i < c->claim.count; i++)
        complete(c, i, statuses, i);
    unlock();
}

void request_some_done(struct mpi_thread *c, int count, const int *indices,
                       const struct mpi_status *statuses)
{
    request_peeked(c, count > 0);
    if (count <= 0)
        return;
    lock();
    for (int i = 0; i < count; i++)
        if (indices[i] >= 0 && indices[i] < c->claim.count)
            complete(c, indices[i], statuses, i);
    unlock();
}

void request_started(struct mpi_thread *c)
{
    lock();
    for (int i = 0; i < c->claim.count; i++) {
        uint32_t id = c->claim.ids[i];
        if (!is_kept(id) || !requests[id].persistent)
            continue;
        if (UNLIKELY(checks.strict))
            pending_started(c, c->claim.before[i]);
        const struct request *request = &requests[id];
        requests[id].record->awaited_by = 0;
        operation_of(id)->call = request->call;
        c->sent += request->sent;
        c->received += request->received;
        if (mpi_call_info(request->call)->kind == KIND_SEND)
            message_begun(c, operation_of(id), request->sent);
    }
    unlock();
}

void request_freed(struct mpi_thread *c)
{
    lock();
    for (int i = 0; i < c->claim.count; i++) {
        uint32_t id = c->claim.ids[i];
        if (abi_handle_at(c->claim.handles, i) != abi.no_request)
            continue;
        if (checks.strict)
            pending_freed(c, c->claim.before[i], address_of(c, i));
        if (is_kept(id) && requests[id].receives && operation_of(id)->call)
            misuse_flag(CHECKS_MESSAGES_UNSURE | CHECKS_EVENTS_CUT);
        if (id == AT_ONCE)
            release_at_once(c, i);
        else if (id)
            release(id);
    }
    unlock();
}

const struct request_record *request_claimed_receive(const struct mpi_thread *c, int index)
{
    uint32_t id = c->claim.ids[index];
    lock();
    const struct request_record *record =
        is_kept(id) && requests[id].receives ? requests[id].record : NULL;
    unlock();
    return record;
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
    lock();
    add(c, lock_handle(peer), false, &uncounted);
    unlock();
}

void request_unlocked(struct mpi_thread *c)
{
    const struct operation *current = &c->in.activity->current;
    mpi_handle handle = lock_handle(current->peer);
    lock();
    uint32_t id = *bucket_of(handle);
    while (id && (requests[id].handle != handle || operation_of(id)->comm != current->comm))
        id = requests[id].next;
    if (id)
        release(id);
    unlock();
}
