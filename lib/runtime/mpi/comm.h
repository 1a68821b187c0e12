/* comm.h: communicators by handle. A window or a file counts as a copy of its communicator. */
#ifndef RANKWISE_RUNTIME_MPI_COMM_H
#define RANKWISE_RUNTIME_MPI_COMM_H

#include "runtime/mpi/group.h"

#pragma GCC visibility push(hidden)

struct mpi_thread;

/* Handles are pointers in Open MPI, and mostly ints in MPICH. */
#define HANDLE(handle) ((uintptr_t)(handle))
#define HANDLE_AT(pointer) ((pointer) ? HANDLE(*(pointer)) : 0)
#define ON(handle) comm_find(HANDLE(handle))

struct comm {
    uintptr_t handle; /* 0 once it is freed */
    uint16_t *slot;   /* where the table of handles has it */
    struct comm_record *record;
    struct group *local;
    struct group *peers; /* what ranks in its calls refer to */
    uint32_t id;         /* of `record` */
    int32_t rank;
    bool inter;
};

extern struct comm comm_world;

struct comm *comm_search(uintptr_t handle);

/* Never NULL: a handle that is not valid, or not known, gives a stand-in with no members. */
static inline struct comm *comm_find(uintptr_t handle)
{
    return LIKELY(handle == comm_world.handle) ? &comm_world : comm_search(handle);
}

/* Once MPI has started. */
void comm_start(void);

/* Call C has made HANDLE: with its own communicator's members; with some of them; or without a
 * collective call that all the new members share. */
void comm_copied(struct mpi_thread *c, uintptr_t handle);
void comm_made(struct mpi_thread *c, MPI_Comm handle);
void comm_made_apart(struct mpi_thread *c, MPI_Comm handle);

void comm_closing(struct mpi_thread *c, uintptr_t handle);
void comm_closed(struct mpi_thread *c);
void comm_named(struct mpi_thread *c, const char *name);

#pragma GCC visibility pop

#endif
