#include "runtime/mpi/bytes.h"

static uint64_t block_bytes(struct mpi_thread *c, const struct blocks *blocks, int rank)
{
    if (rank < 0)
        return 0;
    return bytes_of(c, blocks_count(blocks, rank),
                    blocks->types ? abi_handle_at(blocks->types, rank) : blocks->type);
}

static uint64_t all_bytes(struct mpi_thread *c, const struct blocks *blocks, int ranks)
{
    if (!blocks->counts)
        return bytes_of(c, blocks->count * ranks, blocks->type);
    uint64_t bytes = 0;
    for (int rank = 0; rank < ranks; rank++)
        bytes += block_bytes(c, blocks, rank);
    return bytes;
}

static bool is_in_place(const void *buffer)
{
    return (intptr_t)buffer == abi.in_place;
}

/* In a call with no root, every rank plays both parts. */
static bool has_root(const struct mpi_thread *c)
{
    return mpi_call_info(c->in.activity->current.call)->traits & IS_ROOTED;
}

static bool is_root(const struct mpi_thread *c)
{
    return c->root == abi.root || (!c->comm->inter && c->root >= 0 && c->root == c->comm->rank);
}

/* Across an intercommunicator, the root's own group has no blocks. */
static bool has_block(const struct mpi_thread *c)
{
    return c->root >= 0;
}

void bytes_broadcast(struct mpi_thread *c, int64_t count, mpi_handle type)
{
    if (is_root(c))
        bytes_out(c, count, type);
    else if (has_block(c))
        bytes_in(c, count, type);
}

void bytes_reduce(struct mpi_thread *c, int64_t count, mpi_handle type)
{
    if (has_block(c))
        bytes_out(c, count, type);
    if (is_root(c))
        bytes_in(c, count, type);
}

void bytes_reduce_scatter(struct mpi_thread *c, const struct blocks *all)
{
    c->sent = all_bytes(c, all, c->comm->local->size);
    c->received = block_bytes(c, all, c->comm->rank);
}

static uint64_t own_bytes(struct mpi_thread *c, const void *buffer, const struct blocks *own,
                          const struct blocks *all)
{
    return is_in_place(buffer) ? block_bytes(c, all, c->comm->rank) : block_bytes(c, own, 0);
}

void bytes_gather(struct mpi_thread *c, const void *sendbuf, const struct blocks *own,
                  const struct blocks *all)
{
    bool everyone = !has_root(c);
    if (everyone || has_block(c))
        c->sent = own_bytes(c, sendbuf, own, all);
    if (everyone || is_root(c))
        c->received = all_bytes(c, all, c->comm->peers->size);
}

void bytes_scatter(struct mpi_thread *c, const void *recvbuf, const struct blocks *all,
                   const struct blocks *own)
{
    if (is_root(c))
        c->sent = all_bytes(c, all, c->comm->peers->size);
    if (has_block(c))
        c->received = own_bytes(c, recvbuf, own, all);
}

void bytes_all_to_all(struct mpi_thread *c, const void *sendbuf, const struct blocks *out,
                      const struct blocks *in)
{
    c->received = all_bytes(c, in, c->comm->peers->size);
    c->sent = is_in_place(sendbuf) ? c->received : all_bytes(c, out, c->comm->peers->size);
}

void bytes_neighbours(struct mpi_thread *c, mpi_handle comm, const struct blocks *out,
                      const struct blocks *in)
{
    int topology = ABI_UNDEFINED, sources = 0, destinations = 0, dimensions = 0, weighted;
    host.Topo_test(comm, &topology);
    if (topology == abi.cart) {
        host.Cartdim_get(comm, &dimensions);
        sources = destinations = 2 * dimensions;
    } else if (topology == abi.graph && c->comm->rank >= 0) {
        host.Graph_neighbors_count(comm, c->comm->rank, &sources);
        destinations = sources;
    } else if (topology == abi.dist_graph) {
        host.Dist_graph_neighbors_count(comm, &sources, &destinations, &weighted);
    }
    c->sent = all_bytes(c, out, destinations);
    c->received = all_bytes(c, in, sources);
}
