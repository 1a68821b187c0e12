/* group.h: a group's ranks as world ranks. Equal groups share one, which is never freed. */
#ifndef RANKWISE_RUNTIME_MPI_GROUP_H
#define RANKWISE_RUNTIME_MPI_GROUP_H

#include "runtime/mpi/host.h"

#pragma GCC visibility push(hidden)

struct group {
    int32_t size;
    uint32_t regular;      /* `size` if the two below give every rank, else 0 */
    int32_t first, stride; /* in world ranks */
    uint64_t hash;         /* of its members, the same on all of them */
    struct member_list list;
};

/* It has no members. */
extern struct group group_unknown;

/* Call these under one lock, group_of_world first. They take HANDLE over. */
struct group *group_of_world(mpi_handle handle);
struct group *group_of(mpi_handle handle);

int32_t group_search(const struct group *group, int rank);

/* RANK as a world rank, or PEER_NONE, PEER_ANY or PEER_UNKNOWN. */
static inline int32_t group_world_rank(const struct group *group, int rank)
{
    if (LIKELY((uint32_t)rank < group->regular))
        return group->first + rank * group->stride;
    if (rank == abi.proc_null)
        return PEER_NONE;
    return rank == abi.any_source ? PEER_ANY : group_search(group, rank);
}

#pragma GCC visibility pop

#endif
