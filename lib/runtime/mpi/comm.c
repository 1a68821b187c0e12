/* A communicator's identity comes from what all its members know without asking: its parent's
 * identity, the parent's count of collectives when it was made, and its members. */
#include "runtime/mpi/comm.h"

#include "runtime/mpi/misuse.h"

#include <pthread.h>
#include <string.h>

enum { COMMS = 4096, SLOTS = 2 * COMMS, PROBES = 32, KEPT_WHEN_FREED = 8, NAMES = 1024 };

struct comm comm_world;

static struct comm_record no_record;
static struct comm unknown = {
    .record = &no_record, .local = &group_unknown, .peers = &group_unknown, .rank = -1};

/* A search needs no lock, because entries never move and it does not stop at an empty slot. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct comm comms[COMMS + 1]; /* by id */
static uint16_t slots[SLOTS];        /* ids, by handle */

/* A stuck rank may be waiting on a communicator that this one has freed, so the latest are kept. */
static uint16_t freed[COMMS];
static uint32_t freed_first, freed_count;

static uint16_t *slot_at(mpi_handle handle, int probe)
{
    return &slots[(hash_number(0, handle) + probe) % SLOTS];
}

struct comm *comm_search(mpi_handle handle)
{
    for (int probe = 0; handle && probe < PROBES; probe++) {
        struct comm *comm = &comms[*slot_at(handle, probe)];
        if (comm->handle == handle)
            return handle == comm_world.handle ? &comm_world : comm;
    }
    return &unknown;
}

struct comm *comm_search_argument(mpi_handle argument)
{
    return comm_search(abi_handle(argument));
}

static void retire(struct comm *comm)
{
    if (comm == &unknown || comm == &comm_world)
        return;
    *comm->slot = 0;
    comm->handle = 0;
    freed[(freed_first + freed_count++) % COMMS] = comm->id;
}

static void enter_handle(struct comm *comm, mpi_handle handle)
{
    /* We miss a free that is made from inside another MPI call. */
    retire(comm_search(handle));
    for (int probe = 0; probe < PROBES && !comm->handle; probe++) {
        comm->slot = slot_at(handle, probe);
        if (!*comm->slot) {
            *comm->slot = comm->id;
            comm->handle = handle;
        }
    }
    if (!comm->handle)
        table_overflowed(TABLE_comm);
}

static uint32_t take_id(void)
{
    if (freed_count > KEPT_WHEN_FREED) {
        freed_count--;
        return freed[freed_first++ % COMMS];
    }
    if (segment_count(recorder_segment, TABLE_comm) == COMMS) {
        table_overflowed(TABLE_comm);
        return 0;
    }
    struct comm_record *record = SEGMENT_ADD(recorder_segment, comm);
    return record ? SEGMENT_ID(recorder_segment, comm, record) : 0;
}

/* The same from either side of an intercommunicator. */
static uint64_t members_hash(const struct comm *comm)
{
    return comm->local->hash + comm->peers->hash;
}

struct collective_record *comm_collectives(const struct comm *comm, uint64_t site)
{
    static struct record_index index = {TABLE_collective, NULL};
    struct collective_record key = {.site = site, .members = comm->members};
    struct collective_record *record =
        misuse_record_for(&index, &key, offsetof(struct collective_record, size));
    if (record)
        record->size = comm->record->size;
    return record;
}

static struct comm *add(mpi_handle handle, struct comm shape, uint64_t identity, uint64_t site)
{
    uint32_t id = take_id();
    if (!id)
        return &unknown;
    struct comm *comm = &comms[id];
    shape.handle = 0;
    shape.id = id;
    shape.members = members_hash(&shape);
    shape.record = SEGMENT_RECORDS(recorder_segment, comm) + id - 1;
    *comm = shape;
    *comm->record = (struct comm_record){
        .identity = identity | 1,
        .members = shape.local->list,
        .remote = shape.inter ? shape.peers->list : (struct member_list){0},
        .size = shape.local->size + (shape.inter ? shape.peers->size : 0),
        .made_at = site,
    };
    enter_handle(comm, handle);
    if (checks.on && comm->record->size > 1)
        comm_collectives(comm, 0);
    return comm;
}

static struct comm describe(mpi_handle handle, struct group *(*group_from)(mpi_handle))
{
    struct comm shape = {0};
    mpi_handle group = 0;
    int inter = false;
    host.Comm_rank(handle, &shape.rank);
    host.Comm_group(handle, abi_handles(&group));
    shape.local = shape.peers = group_from(group);
    host.Comm_test_inter(handle, &inter);
    if ((shape.inter = inter)) {
        host.Comm_remote_group(handle, abi_handles(&group));
        shape.peers = group_of(group);
    }
    return shape;
}

static struct comm *add_predefined(mpi_handle handle, struct comm shape, const char *name)
{
    struct comm *comm = add(handle, shape, hash_text(members_hash(&shape), name), 0);
    comm->record->name = segment_add_text(recorder_segment, name);
    return comm;
}

void comm_start(void)
{
    pthread_mutex_lock(&lock);
    struct comm world = describe(abi.world, group_of_world);
    comm_world = *add_predefined(abi.world, world, "MPI_COMM_WORLD");
    add_predefined(abi.self, describe(abi.self, group_of), "MPI_COMM_SELF");
    pthread_mutex_unlock(&lock);
}

static void add_child(struct mpi_thread *c, mpi_handle handle, struct comm shape)
{
    const struct operation *making = &c->in.activity->current;
    uint64_t origin = hash_number(c->comm->record->identity, making->sequence);
    add(handle, shape, hash_number(origin, members_hash(&shape)), making->site);
}

void comm_copied(struct mpi_thread *c, mpi_handle handle)
{
    pthread_mutex_lock(&lock);
    if (c->comm != &unknown)
        add_child(c, handle, *c->comm);
    pthread_mutex_unlock(&lock);
}

void comm_made(struct mpi_thread *c, mpi_handle handle)
{
    if (c->comm == &unknown) {
        comm_made_apart(c, handle);
    } else if (handle != abi.no_comm) {
        pthread_mutex_lock(&lock);
        add_child(c, handle, describe(handle, group_of));
        pthread_mutex_unlock(&lock);
    }
}

/* How many communicators with these members were made this way. Every member gets the same count.
 */
static uint32_t count_made_apart(const struct comm *comm)
{
    static struct {
        uint64_t members;
        uint32_t count;
    } tallies[COMMS];
    uint64_t members = members_hash(comm);
    uint32_t at = members % COMMS;
    for (int probe = 0; probe < PROBES && tallies[at].count && tallies[at].members != members;
         probe++)
        at = (at + 1) % COMMS;
    tallies[at].members = members;
    return ++tallies[at].count;
}

void comm_made_apart(struct mpi_thread *c, mpi_handle handle)
{
    if (handle == abi.no_comm)
        return;
    pthread_mutex_lock(&lock);
    struct comm shape = describe(handle, group_of);
    add(handle, shape, hash_number(members_hash(&shape), count_made_apart(&shape)),
        c->in.activity->current.site);
    pthread_mutex_unlock(&lock);
}

/* Another thread may have been given the handle by now, and retired this one itself. */
void comm_closed(struct mpi_thread *c)
{
    pthread_mutex_lock(&lock);
    if (c->comm->handle)
        retire(c->comm);
    pthread_mutex_unlock(&lock);
}

void comm_named(struct mpi_thread *c, const char *name)
{
    /* A program that names a communicator in each step must not use up the text table. */
    static uint32_t texts[NAMES];
    pthread_mutex_lock(&lock);
    uint32_t *kept = &texts[hash_text(0, name) % NAMES];
    if (!*kept && strlen(name) < ABI_OBJECT_NAME)
        *kept = segment_add_text(recorder_segment, name);
    c->comm->record->name = strcmp(recorder_text(*kept), name) == 0 ? *kept : 0;
    pthread_mutex_unlock(&lock);
}
