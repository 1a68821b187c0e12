/* One table serves all threads, since any of them may complete a request. A handle can be in it
 * twice: MPI may give it to another thread before the wait that freed it has told us. */
#include "runtime/mpi/request.h"

#include "runtime/mpi/message.h"

#include <pthread.h>

enum { BUCKET_BITS = 12, FIRST_ROOM = 128 };

/* What goes with a request_record. */
struct request {
    MPI_Request handle;
    uint32_t next; /* id, in its bucket or among the free ones */
    uint16_t call;
    bool persistent, receives;
    uint64_t stamp; /* of the latest claim */
    const struct group *sources;
    uint64_t sent, received; /* by each start */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct request *requests;       /* by id */
static struct request_record *records; /* by id - 1 */
static uint32_t buckets[1 << BUCKET_BITS];
static uint32_t first_free;
/* What MPI returns for every send that has finished at once. */
static MPI_Request finished_at_once;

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

static inline uint32_t *bucket_of(MPI_Request handle)
{
    return &buckets[(uint32_t)HANDLE(handle) * 0x9e3779b1U >> (32 - BUCKET_BITS)];
}

static inline struct operation *operation_of(uint32_t id)
{
    return &records[id - 1].started;
}

void request_start(void)
{
    requests = recorder_allocate((table_shapes[TABLE_request].capacity + 1) * sizeof *requests);
    records = SEGMENT_RECORDS(recorder_segment, request);

    MPI_Request first = host.no_request, second = host.no_request;
    host.Isend(NULL, 0, host.byte, MPI_PROC_NULL, 0, host.self, &first);
    host.Isend(NULL, 0, host.byte, MPI_PROC_NULL, 0, host.self, &second);
    finished_at_once = first == second ? first : host.no_request;
    host.Wait(&first, MPI_STATUS_IGNORE);
    host.Wait(&second, MPI_STATUS_IGNORE);
}

static inline uint32_t take_id(void)
{
    uint32_t id = first_free;
    if (LIKELY(id)) {
        first_free = requests[id].next;
        return id;
    }
    struct request_record *record = requests ? SEGMENT_ADD(recorder_segment, request) : NULL;
    return record ? SEGMENT_ID(recorder_segment, request, record) : 0;
}

static inline uint32_t add(struct mpi_thread *c, MPI_Request handle, bool persistent)
{
    const struct operation *current = &c->in.activity->current;
    enum mpi_kind kind = mpi_call_info(current->call)->kind;
    lock();
    uint32_t id = take_id(), *bucket = bucket_of(handle);
    if (id) {
        requests[id] = (struct request){.handle = handle,
                                        .next = *bucket,
                                        .call = current->call,
                                        .persistent = persistent,
                                        .receives = kind == KIND_RECEIVE || kind == KIND_SENDRECV,
                                        .sources = c->sources};
        *bucket = id;
        records[id - 1] = (struct request_record){.started = *current};
        if (persistent)
            operation_of(id)->call = CALL_NONE;
    }
    unlock();
    return id;
}

void request_add(struct mpi_thread *c, const MPI_Request *handle)
{
    const struct operation *current = &c->in.activity->current;
    bool with_nobody = current->peer == PEER_NONE && current->call == CALL_Irecv;
    if (*handle != finished_at_once && !with_nobody)
        add(c, *handle, false);
}

void request_keep(struct mpi_thread *c, const MPI_Request *handle)
{
    uint32_t id = add(c, *handle, true);
    if (id && !requests[id].receives) {
        requests[id].sent = c->sent + c->size;
        requests[id].received = c->received;
    }
    c->sent = c->received = 0;
}

static void release(uint32_t id)
{
    uint32_t *link = bucket_of(requests[id].handle);
    while (*link && *link != id)
        link = &requests[*link].next;
    if (!*link)
        return;
    *link = requests[id].next;
    operation_of(id)->call = CALL_NONE;
    requests[id].next = first_free;
    first_free = id;
}

/* The old arrays stay: a call that was left by a longjmp may still have them. */
static bool make_room(struct claim *claim, int count)
{
    size_t room = count > FIRST_ROOM / 2 ? 2 * (size_t)count : FIRST_ROOM;
    MPI_Status *statuses = recorder_allocate(room * (sizeof *statuses + sizeof *claim->ids));
    if (!statuses)
        return false;
    claim->statuses = statuses;
    claim->ids = (uint32_t *)(statuses + room);
    claim->room = room;
    return true;
}

static inline uint32_t claim_one(struct claim *claim, MPI_Request handle)
{
    uint32_t id = handle == finished_at_once ? 0 : *bucket_of(handle);
    while (id && (requests[id].handle != handle || requests[id].stamp == claim->stamp))
        id = requests[id].next;
    if (id)
        requests[id].stamp = claim->stamp;
    return id;
}

static inline void claim_all(struct mpi_thread *c, int count, const MPI_Request *handles,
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
        bool exists = handles[i] != host.no_request;
        uint32_t id = exists ? claim_one(claim, handles[i]) : 0;
        if (id && awaiting && !operation_of(id)->call) {
            exists = false; /* persistent, and not started */
            id = 0;
        } else if (id && awaiting) {
            records[id - 1].awaited_by = c->thread->id;
            records[id - 1].awaited_at = (uint32_t)c->in.activity->progress;
            claim->any_receive |= requests[id].receives;
        }
        claim->any_active |= exists;
        claim->ids[i] = id;
    }
    unlock();
}

void request_claim(struct mpi_thread *c, int count, const MPI_Request *handles)
{
    claim_all(c, count, handles, false);
}

void request_await_one(struct mpi_thread *c, int count, const MPI_Request *handles,
                       MPI_Status **status)
{
    claim_all(c, count, handles, true);
    if (c->claim.any_receive)
        message_status(c, status);
}

void request_await_each(struct mpi_thread *c, int count, const MPI_Request *handles,
                        MPI_Status **statuses)
{
    claim_all(c, count, handles, true);
    if (c->claim.any_receive && *statuses == MPI_STATUSES_IGNORE)
        *statuses = c->claim.statuses;
}

/* Only a receive is sure to have a status. */
static inline void complete(struct mpi_thread *c, uint32_t id, const MPI_Status *statuses, int at)
{
    if (!id)
        return;
    if (requests[id].receives && !status_is_cancelled(&statuses[at])) {
        struct operation receive = *operation_of(id);
        message_arrived(c, &receive, requests[id].sources, &statuses[at]);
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
}

void request_all_done(struct mpi_thread *c, bool done, const MPI_Status *statuses)
{
    request_peeked(c, done);
    if (!done)
        return;
    lock();
    for (int i = 0; i < c->claim.count; i++)
        complete(c, c->claim.ids[i], statuses, i);
    unlock();
}

void request_some_done(struct mpi_thread *c, int count, const int *indices,
                       const MPI_Status *statuses)
{
    request_peeked(c, count > 0);
    if (count <= 0)
        return;
    lock();
    for (int i = 0; i < count; i++)
        if (indices[i] >= 0 && indices[i] < c->claim.count)
            complete(c, c->claim.ids[indices[i]], statuses, i);
    unlock();
}

void request_started(struct mpi_thread *c)
{
    for (int i = 0; i < c->claim.count; i++) {
        uint32_t id = c->claim.ids[i];
        if (!id)
            continue;
        const struct request *request = &requests[id];
        records[id - 1].awaited_by = 0;
        operation_of(id)->call = request->call;
        c->sent += request->sent;
        c->received += request->received;
        if (mpi_call_info(request->call)->kind == KIND_SEND)
            message_begun(c, operation_of(id), request->sent);
    }
}

void request_freed(struct mpi_thread *c)
{
    lock();
    for (int i = 0; i < c->claim.count; i++)
        if (c->claim.ids[i] && c->claim.handles[i] == host.no_request)
            release(c->claim.ids[i]);
    unlock();
}

/* Small and odd, as no handle of MPI's is. */
static MPI_Request lock_handle(int32_t peer)
{
    return (MPI_Request)(uintptr_t)(2 * (peer - PEER_UNKNOWN) + 1);
}

void request_locked(struct mpi_thread *c, int assertions)
{
    int32_t peer = c->in.activity->current.peer;
    if (peer != PEER_NONE && !(assertions & MPI_MODE_NOCHECK))
        add(c, lock_handle(peer), false);
}

void request_unlocked(struct mpi_thread *c)
{
    const struct operation *current = &c->in.activity->current;
    MPI_Request handle = lock_handle(current->peer);
    lock();
    uint32_t id = *bucket_of(handle);
    while (id && (requests[id].handle != handle || operation_of(id)->comm != current->comm))
        id = requests[id].next;
    if (id)
        release(id);
    unlock();
}
