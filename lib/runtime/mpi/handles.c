/* A handle can be here twice, since MPI may count references to a group. */
#include "runtime/mpi/handles.h"

#include "common/sigsafe/hash.h"
#include "runtime/mpi/call.h"

#include <pthread.h>

enum { MOST_HANDLES = 1 << 20, BUCKETS = 1 << 14 };

struct handle {
    mpi_handle handle;
    struct origin_record *origin;
    uint32_t next; /* id, in its bucket or among the free ones */
    enum handle_kind kind;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint32_t buckets[BUCKETS];
    struct handle handles[MOST_HANDLES + 1];
} * table;
static uint32_t used, first_free;

static uint32_t *bucket_of(mpi_handle handle)
{
    return &table->buckets[hash_number(0, handle) % BUCKETS];
}

/* The link to it, or NULL. */
static uint32_t *find(enum handle_kind kind, mpi_handle handle)
{
    if (!table)
        return NULL;
    uint32_t *link = bucket_of(handle);
    while (*link && (table->handles[*link].handle != handle || table->handles[*link].kind != kind))
        link = &table->handles[*link].next;
    return *link ? link : NULL;
}

void handles_add(struct mpi_thread *c, enum handle_kind kind, mpi_handle handle)
{
    if (!checks.on)
        return;
    struct origin_record *origin = misuse_origin(c, kind);
    pthread_mutex_lock(&lock);
    if (!table)
        table = recorder_allocate(sizeof *table);
    uint32_t id = first_free;
    if (id)
        first_free = table->handles[id].next;
    else if (table && used < MOST_HANDLES)
        id = ++used;
    if (id) {
        table->handles[id] = (struct handle){handle, origin, *bucket_of(handle), kind};
        *bucket_of(handle) = id;
        origin->live++;
    } else {
        table_overflowed(TABLE_origin);
    }
    pthread_mutex_unlock(&lock);
}

void handles_add_comm(struct mpi_thread *c, mpi_handle comm)
{
    if (comm != abi.no_comm)
        handles_add(c, HANDLE_COMM, comm);
}

/* MPI_GROUP_EMPTY need not be freed. */
void handles_add_group(struct mpi_thread *c, mpi_handle group)
{
    int size = 0;
    if (checks.on && group != abi.no_group && host.Group_size(group, &size) == ABI_SUCCESS && size)
        handles_add(c, HANDLE_GROUP, group);
}

const struct origin_record *handles_origin(enum handle_kind kind, mpi_handle handle)
{
    pthread_mutex_lock(&lock);
    const uint32_t *link = find(kind, handle);
    const struct origin_record *found = link ? table->handles[*link].origin : NULL;
    pthread_mutex_unlock(&lock);
    return found;
}

void handles_remove(enum handle_kind kind, const void *pointer)
{
    if (kind == HANDLE_TYPE || kind == HANDLE_COMM)
        call_new_era();
    if (!checks.on || !pointer)
        return;
    mpi_handle handle =
        kind == HANDLE_FILE ? *(const mpi_handle *)pointer : abi_handle_at(pointer, 0);
    pthread_mutex_lock(&lock);
    uint32_t *link = find(kind, handle);
    if (link) {
        uint32_t id = *link;
        table->handles[id].origin->live--;
        *link = table->handles[id].next;
        table->handles[id].next = first_free;
        first_free = id;
    }
    pthread_mutex_unlock(&lock);
}
