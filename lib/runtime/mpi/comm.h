/* comm.h: communicators by handle. A window or a file counts as a copy of its communicator. */
#ifndef RANKWISE_RUNTIME_MPI_COMM_H
#define RANKWISE_RUNTIME_MPI_COMM_H

#include "common/sigsafe/hash.h"
#include "runtime/mpi/group.h"
#include "runtime/mpi/thread.h"

#pragma GCC visibility push(hidden)

/* The communicator of an argument, or of the handle that an argument points to. */
#define ON(handle)                                                                                 \
    _Generic(handle, mpi_file : comm_search, default : comm_find)((mpi_handle)(handle))
#define ON_HANDLE_AT(pointer) comm_search((pointer) ? HANDLE_AT(pointer) : 0)
#define HANDLE_AT(pointer)                                                                         \
    _Generic(pointer, mpi_file * : file_handle_at, default : abi_handle_at)(pointer, 0)

static inline mpi_handle file_handle_at(const mpi_file *files, int64_t index)
{
    return (mpi_handle)files[index];
}

struct comm {
    mpi_handle handle; /* 0 once it is freed */
    uint16_t *slot;    /* where the table of handles has it */
    struct comm_record *record;
    struct group *local;
    struct group *peers; /* what ranks in its calls refer to */
    uint64_t members;    /* a hash of them, the same on all */
    uint32_t id;         /* of `record` */
    int32_t rank;
    bool inter;
};

extern struct comm comm_world;

/* Never NULL: a handle that is not valid, or not known, gives a stand-in with no members. */
struct comm *comm_search(mpi_handle handle);
/* The same for an argument; see abi_handle. */
struct comm *comm_search_argument(mpi_handle argument);

static inline struct comm *comm_find(mpi_handle argument)
{
    return LIKELY(argument == comm_world.handle) ? &comm_world : comm_search_argument(argument);
}

/* What tells one collective from all others, on every member. */
static inline uint64_t comm_instance(const struct comm *comm, uint64_t sequence)
{
    return hash_number(comm->record->identity, sequence);
}

/* The record of the collectives at SITE among COMM's members, or NULL. */
struct collective_record *comm_collectives(const struct comm *comm, uint64_t site);

/* Once MPI has started. */
void comm_start(void);

/* Call C has made HANDLE: with its own communicator's members; with some of them; or without a
 * collective call that all the new members share. */
void comm_copied(struct mpi_thread *c, mpi_handle handle);
void comm_made(struct mpi_thread *c, mpi_handle handle);
void comm_made_apart(struct mpi_thread *c, mpi_handle handle);

void comm_closed(struct mpi_thread *c);
void comm_named(struct mpi_thread *c, const char *name);

#pragma GCC visibility pop

#endif
