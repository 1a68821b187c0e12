#include "analysis/hang/groups.h"

#include "analysis/symbols/symbols.h"
#include "common/memory.h"
#include "common/sort.h"

#include <math.h>

/* Up to this many ranks are kept apart by their peers. */
enum { FEW = 8 };

static uint64_t key_of(const struct waiter *waiter, const struct mpi_op *lacks, bool by_peer)
{
    uint64_t key = hash_number(waiter->state << 16 | waiter->call, lacks ? lacks->call : 0);
    const struct frame *where = waiter->where;
    if (where) /* Not the frame's address: one line is many addresses. */
        key = hash_number(
            hash_number(hash_number(key, (uintptr_t)where->file), (uintptr_t)where->function),
            where->line);
    return lacks && by_peer ? hash_number(hash_number(key, lacks->peer), (uintptr_t)lacks->comm)
                            : key;
}

static enum peer_role role_of_peer(const struct mpi_op *op)
{
    if (op->peer < 0)
        return op->peer == PEER_ANY && op_receives(op) ? ROLE_ANY_SOURCE : ROLE_NO_PEER;
    if (op_sends(op) || op_receives(op))
        return op_sends(op) ? ROLE_DESTINATION : ROLE_SOURCE;
    if (mpi_call_info(op->call)->traits & IS_ROOTED)
        return ROLE_ROOT;
    return op_is_one_sided(op) ? ROLE_TARGET : ROLE_NO_PEER;
}

static struct hang_group group_like(const struct graph *graph, int32_t rank, bool at_fault)
{
    const struct waiter *waiter = &graph->waits->ranks[rank];
    const struct mpi_op *lacks = graph->vertices[rank].lacks;
    const struct lock *lock = graph_lock_awaited(graph, rank);
    enum mpi_kind kind = mpi_call_info(waiter->call)->kind;
    return (struct hang_group){
        .state = waiter->state,
        .call = waiter->call,
        .request_call = lacks && (kind == KIND_WAIT || kind == KIND_TEST) ? lacks->call : 0,
        .peer_role = lacks ? role_of_peer(lacks) : ROLE_NO_PEER,
        .peer = lacks ? lacks->peer : PEER_NONE,
        .lock_holder = lock ? lock->holder : -1,
        .lock_where = lock ? lock->where : NULL,
        .where = waiter->where,
        .called = waiter->called,
        .at_fault = at_fault};
}

void hang_groups_add(struct hang_groups *groups, const struct graph *graph,
                     const struct rankset *ranks, bool at_fault)
{
    struct pair_index ids = {0};
    size_t first = groups->count;
    bool by_peer = rankset_size(ranks) <= FEW;
    for (int32_t rank = -1; (rank = rankset_next(ranks, rank)) >= 0;) {
        const struct mpi_op *lacks = graph->vertices[rank].lacks;
        size_t id =
            first + pair_index_add(&ids, key_of(&graph->waits->ranks[rank], lacks, by_peer), 0);
        if (id == groups->count)
            *APPEND(groups->items, groups->count) = group_like(graph, rank, at_fault);
        struct hang_group *group = &groups->items[id];
        rankset_add(&group->ranks, rank);
        if (lacks && lacks->peer != group->peer) {
            group->peer_role = ROLE_NO_PEER;
            group->lock_holder = -1;
        }
    }
    pair_index_clear(&ids);
}

static int compare_ranks(const void *a, const void *b)
{
    return *(const int32_t *)a - *(const int32_t *)b;
}

/* SEEN has a slot for each vertex, which holds LABEL once this group has been there. */
static void find_awaited(struct hang_group *group, const struct graph *graph, size_t *seen,
                         size_t label)
{
    int32_t *found = NULL;
    size_t count = 0;
    struct rankset differing = {0};
    bool is_one = rankset_size(&group->ranks) == 1;
    for (int32_t rank = -1; (rank = rankset_next(&group->ranks, rank)) >= 0;) {
        group->seconds = fmax(group->seconds, graph->waits->ranks[rank].seconds);
        EACH_EDGE (graph, rank, target) {
            if (seen[*target] == label)
                continue;
            seen[*target] = label;
            /* A member that is in another call has come, and yet it is waited for. */
            const struct mpi_op *op = graph->vertices[rank].lacks;
            if (op && op->comm && *target == op->comm->instances[0] &&
                graph->vertices[*target].is_collective && op_is_collective(op) &&
                op->sequence == op->comm->earliest->sequence)
                collective_add_differing(graph->waits, rank, op, &differing);
            if (*target < (uint32_t)graph->waits->rank_count)
                *APPEND(found, count) = (int32_t)*target;
            else
                EACH_EDGE (graph, *target, behind) {
                    if (*behind != (uint32_t)rank || !is_one)
                        *APPEND(found, count) = (int32_t)*behind;
                }
        }
    }
    SORT(found, count, compare_ranks);
    for (size_t i = 0; i < count; i++)
        rankset_add(&group->waits_for, found[i]);
    rankset_add_all(&group->waits_for, &differing);
    rankset_clear(&differing);
    free(found);
}

void hang_groups_link(struct hang_groups *groups, const struct graph *graph)
{
    size_t *seen = xcalloc(graph->vertex_count, sizeof *seen);
    for (size_t i = 0; i < groups->count; i++)
        find_awaited(&groups->items[i], graph, seen, i + 1);
    free(seen);
}

void hang_groups_clear(struct hang_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        rankset_clear(&groups->items[i].ranks);
        rankset_clear(&groups->items[i].waits_for);
    }
    free(groups->items);
    *groups = (struct hang_groups){0};
}
