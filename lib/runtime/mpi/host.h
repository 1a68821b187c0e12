/* host.h: the program's own MPI.
 *
 * We do not link one. It would be loaded into every shell that the preload reaches, and could take
 * the place of a program's MPI of another family. So its functions and handles are looked up. */
#ifndef RANKWISE_RUNTIME_MPI_HOST_H
#define RANKWISE_RUNTIME_MPI_HOST_H

#include "runtime/core/recorder.h"

#include <mpi.h>

#pragma GCC visibility push(hidden)

/* None of these communicates. */
#define HOST_FUNCTIONS(X)                                                                          \
    X(Cartdim_get)                                                                                 \
    X(Comm_call_errhandler)                                                                        \
    X(Comm_create_errhandler)                                                                      \
    X(Comm_get_errhandler)                                                                         \
    X(Comm_group)                                                                                  \
    X(Comm_rank)                                                                                   \
    X(Comm_remote_group)                                                                           \
    X(Comm_set_errhandler)                                                                         \
    X(Comm_test_inter)                                                                             \
    X(Dist_graph_neighbors_count)                                                                  \
    X(Errhandler_free)                                                                             \
    X(Error_string)                                                                                \
    X(Graph_neighbors_count)                                                                       \
    X(Group_free)                                                                                  \
    X(Group_incl)                                                                                  \
    X(Group_size)                                                                                  \
    X(Group_translate_ranks)                                                                       \
    X(Initialized)                                                                                 \
    X(Isend)                                                                                       \
    X(Query_thread)                                                                                \
    X(Topo_test)                                                                                   \
    X(Type_size_x)                                                                                 \
    X(Wait)

struct host {
#define X(Name) __typeof__(PMPI_##Name) *Name;
    HOST_FUNCTIONS(X)
#undef X
    MPI_Comm world, self, no_comm;
    MPI_Request no_request;
    MPI_Datatype byte;
    MPI_Op no_op;
    MPI_Errhandler fatal;
};

extern struct host host;

/* Fill in `host`. Returns NULL, or why this build cannot wrap the program's MPI. */
const char *host_open(void);

/* The definition of NAME that ours hides, or NULL. */
void *host_symbol(const char *name);
/* The same for a function that the program has called. It ends the process, as the loader would, if
 * there is none. */
void *host_function(const char *name);
/* Does the program's call of NAME reach another library before ours? */
bool host_is_wrapped_ahead(const char *name);

/* MPI_Get_count would cost as much as the rest of a wrapper. These fields are part of the ABI. */
#ifdef OPEN_MPI
static inline uint64_t status_bytes(const MPI_Status *status)
{
    return status->_ucount;
}

static inline bool status_is_cancelled(const MPI_Status *status)
{
    return status->_cancelled;
}
#else
static inline uint64_t status_bytes(const MPI_Status *status)
{
    return (uint64_t)((unsigned)status->count_hi_and_cancelled >> 1) << 32 |
           (unsigned)status->count_lo;
}

static inline bool status_is_cancelled(const MPI_Status *status)
{
    return status->count_hi_and_cancelled & 1;
}
#endif

#pragma GCC visibility pop

#endif
