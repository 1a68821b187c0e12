#include "analysis/hang/graph.h"

#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

#include <stdlib.h>
#include <sys/param.h>

bool waiter_has_left(const struct waiter *waiter)
{
    return waiter->state == WAIT_FINALIZING || waiter->state == WAIT_EXITED ||
           waiter->state == WAIT_UNKNOWN;
}

bool waiter_is_held(const struct waiter *waiter)
{
    return waiter->state == WAIT_STUCK || waiter->state == WAIT_FINALIZING;
}

const struct mpi_op *waits_last_collective(const struct waits *waits, int32_t rank,
                                           const struct communicator *comm)
{
    EACH_OP (waits, waits->ranks[rank].last_collectives, op) {
        if (op->comm == comm)
            return op;
    }
    return NULL;
}

static bool has_reached(const struct waits *waits, int32_t rank, const struct communicator *comm,
                        uint64_t sequence)
{
    const struct mpi_op *last = waits_last_collective(waits, rank, comm);
    return last && last->sequence >= sequence;
}

/* A vertex's edges must be added together. */
static void add_edge(struct graph *graph, size_t from, size_t to)
{
    struct span *edges = &graph->vertices[from].edges;
    if (!edges->count++)
        edges->first = (uint32_t)graph->edge_count;
    *APPEND(graph->edges, graph->edge_count) = (uint32_t)to;
}

static size_t add_vertex(struct graph *graph)
{
    (void)APPEND(graph->vertices, graph->vertex_count);
    return graph->vertex_count - 1;
}

static size_t vertex_for_init(struct graph *graph)
{
    if (!graph->init_vertex) {
        graph->init_vertex = add_vertex(graph);
        for (int32_t rank = 0; rank < graph->waits->rank_count; rank++)
            if (!graph->waits->ranks[rank].in_world)
                add_edge(graph, graph->init_vertex, rank);
    }
    return graph->init_vertex;
}

/* Ranks can be spread over as many collectives as there are ranks. Those far ahead are taken to
 * wait for the hindmost alone, which keeps the edges few. */
static size_t vertex_for_collective(struct graph *graph, const struct mpi_op *op)
{
    uint64_t earliest = op->comm->earliest->sequence;
    uint64_t lead = MIN(op->sequence - earliest, MOST_INSTANCES - 1);
    if (op->comm->instances[lead])
        return op->comm->instances[lead];
    size_t vertex = op->comm->instances[lead] = (uint32_t)add_vertex(graph);
    graph->vertices[vertex].is_collective = true;

    /* Without the root, nobody else's absence is known to matter. */
    const struct waits *waits = graph->waits;
    bool rooted = mpi_call_info(op->call)->traits & IS_ROOTED && op->peer >= 0 &&
                  op->peer < waits->rank_count;
    if (rooted && !has_reached(waits, op->peer, op->comm, earliest + lead))
        add_edge(graph, vertex, op->peer);
    else
        for (struct member_cursor member = {.comm = op->comm}; member_next(waits, &member);)
            if (!has_reached(waits, member.rank, op->comm, earliest + lead))
                add_edge(graph, vertex, member.rank);
    return vertex;
}

/* Members that have left count only if they are all there is, beside the one that waits. */
static size_t vertex_for_wildcard(struct graph *graph, struct communicator *comm)
{
    if (comm->anyone)
        return comm->anyone;
    comm->anyone = (uint32_t)add_vertex(graph);
    graph->vertices[comm->anyone].one_is_enough = true;
    int64_t staying = 0;
    for (struct member_cursor member = {.comm = comm}; member_next(graph->waits, &member);)
        staying += !waiter_has_left(&graph->waits->ranks[member.rank]);
    for (struct member_cursor member = {.comm = comm}; member_next(graph->waits, &member);)
        if (staying <= 1 || !waiter_has_left(&graph->waits->ranks[member.rank]))
            add_edge(graph, comm->anyone, member.rank);
    return comm->anyone;
}

/* -1 if it is not known who could provide RANK's OP. */
static int64_t vertex_for(struct graph *graph, int32_t rank, const struct mpi_op *op)
{
    const struct waits *waits = graph->waits;
    if (op->call == CALL_Init || op->call == CALL_Init_thread)
        return (int64_t)vertex_for_init(graph);
    if (op_is_collective(op))
        return op->comm ? (int64_t)vertex_for_collective(graph, op) : -1;
    const struct lock *lock = waits_lock_in_the_way(waits, rank, op);
    if (lock)
        return lock->holder;
    /* The group of MPI_Win_start or MPI_Comm_create_group is not recorded, so it could be anyone.
     */
    if ((op->peer == PEER_ANY || op->peer == PEER_NONE) && op->comm)
        return (int64_t)vertex_for_wildcard(graph, op->comm);
    if (op->peer < 0 || op->peer >= waits->rank_count)
        return -1;
    /* A window's owner need only be inside MPI, in whatever call. */
    bool is_served = op_is_one_sided(op) && waits->ranks[op->peer].state != WAIT_OUTSIDE;
    return is_served ? -1 : op->peer;
}

static void add_rank_edges(struct graph *graph, int32_t rank, const struct mpi_op **lacking,
                           int64_t *targets)
{
    size_t count = waits_lacking(graph->waits, rank, lacking);
    for (size_t i = 0; i < count; i++)
        targets[i] = vertex_for(graph, rank, lacking[i]);
    for (size_t i = 0; i < count; i++)
        if (targets[i] >= 0)
            add_edge(graph, rank, targets[i]);
    graph->vertices[rank].lacks = count ? lacking[0] : NULL;
    graph->vertices[rank].one_is_enough = graph->waits->ranks[rank].one_is_enough;
}

static void note_earliest_collectives(const struct waits *waits, const struct waiter *waiter)
{
    EACH_OP (waits, waiter->pending, op) {
        struct communicator *comm = op->awaited && op_is_collective(op) ? op->comm : NULL;
        if (comm && (!comm->earliest || op->sequence < comm->earliest->sequence))
            comm->earliest = op;
    }
}

static void add_reverse_edges(struct graph *graph)
{
    graph->reverse_edges = xcalloc(graph->edge_count, sizeof *graph->reverse_edges);
    for (size_t i = 0; i < graph->edge_count; i++)
        graph->vertices[graph->edges[i]].reverse_edges.first++;
    for (uint32_t vertex = 0, total = 0; vertex < graph->vertex_count; vertex++) {
        uint32_t incoming = graph->vertices[vertex].reverse_edges.first;
        graph->vertices[vertex].reverse_edges.first = total;
        total += incoming;
    }
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++)
        EACH_EDGE (graph, vertex, target) {
            struct span *span = &graph->vertices[*target].reverse_edges;
            graph->reverse_edges[span->first + span->count++] = vertex;
        }
}

void graph_build(struct graph *graph, struct waits *waits)
{
    *graph = (struct graph){.waits = waits, .edges = xcalloc(1, sizeof *graph->edges)};
    size_t most_pending = 0;
    for (int32_t rank = 0; rank < waits->rank_count; rank++) {
        add_vertex(graph);
        most_pending = MAX(most_pending, waits->ranks[rank].pending.count);
        if (waiter_is_held(&waits->ranks[rank]))
            note_earliest_collectives(waits, &waits->ranks[rank]);
    }
    const struct mpi_op **lacking = xcalloc(most_pending, sizeof *lacking);
    int64_t *targets = xcalloc(most_pending, sizeof *targets);
    for (int32_t rank = 0; rank < waits->rank_count; rank++)
        if (waiter_is_held(&waits->ranks[rank]))
            add_rank_edges(graph, rank, lacking, targets);
    free(targets);
    free(lacking);
    add_reverse_edges(graph);
}

void graph_clear(struct graph *graph)
{
    free(graph->vertices);
    free(graph->edges);
    free(graph->reverse_edges);
}

const struct lock *graph_lock_awaited(const struct graph *graph, int32_t rank)
{
    const struct mpi_op *lacks = graph->vertices[rank].lacks;
    return lacks ? waits_lock_in_the_way(graph->waits, rank, lacks) : NULL;
}

static bool has_left(const struct graph *graph, size_t vertex)
{
    return vertex < (size_t)graph->waits->rank_count &&
           waiter_has_left(&graph->waits->ranks[vertex]);
}

void graph_release(struct graph *graph, bool trust_outside)
{
    uint32_t *lacking = xcalloc(graph->vertex_count, sizeof *lacking);
    uint32_t *queue = xcalloc(graph->vertex_count, sizeof *queue), queued = 0;
    for (uint32_t i = 0; i < graph->vertex_count; i++) {
        struct vertex *vertex = &graph->vertices[i];
        bool outside =
            i < (uint32_t)graph->waits->rank_count && graph->waits->ranks[i].state == WAIT_OUTSIDE;
        lacking[i] = vertex->one_is_enough ? 1 : vertex->edges.count;
        vertex->free = !vertex->edges.count && !has_left(graph, i) && (trust_outside || !outside);
        if (vertex->free)
            queue[queued++] = i;
    }
    for (uint32_t next = 0; next < queued; next++) {
        struct span waiters = graph->vertices[queue[next]].reverse_edges;
        for (uint32_t i = 0; i < waiters.count; i++) {
            uint32_t waiter = graph->reverse_edges[waiters.first + i];
            if (!graph->vertices[waiter].free && !has_left(graph, waiter) &&
                --lacking[waiter] == 0) {
                graph->vertices[waiter].free = true;
                queue[queued++] = waiter;
            }
        }
    }
    free(queue);
    free(lacking);
}

/* The vertices that could be in a cycle, in the order that a search against the edges finishes
 * them.
 */
static uint32_t order_by_finishing(const struct graph *graph, uint32_t *order)
{
    uint32_t *stack = xcalloc(graph->vertex_count, sizeof *stack), depth = 0, finished = 0;
    uint32_t *tried =
        xcalloc(graph->vertex_count, sizeof *tried); /* edges, plus one once entered */
    for (uint32_t root = 0; root < graph->vertex_count; root++)
        for (uint32_t next = root;;) {
            if (!tried[next] && !graph->vertices[next].free && !has_left(graph, next)) {
                tried[next] = 1;
                stack[depth++] = next;
            }
            while (depth &&
                   tried[stack[depth - 1]] > graph->vertices[stack[depth - 1]].reverse_edges.count)
                order[finished++] = stack[--depth];
            if (!depth)
                break;
            uint32_t top = stack[depth - 1];
            next =
                graph->reverse_edges[graph->vertices[top].reverse_edges.first + tried[top]++ - 1];
        }
    free(tried);
    free(stack);
    return finished;
}

/* Kosaraju's algorithm, which meets each component after all those that it waits for. */
bool graph_find_cycles(struct graph *graph)
{
    uint32_t *order = xcalloc(graph->vertex_count, sizeof *order);
    uint32_t *members = xcalloc(graph->vertex_count, sizeof *members);
    uint32_t *component = xcalloc(graph->vertex_count, sizeof *component);
    bool found = false;
    for (uint32_t label = order_by_finishing(graph, order); label > 0; label--) {
        if (component[order[label - 1]])
            continue;
        uint32_t size = 0;
        bool closed = true;
        component[members[size++] = order[label - 1]] = label;
        for (uint32_t i = 0; i < size; i++)
            EACH_EDGE (graph, members[i], target) {
                if (graph->vertices[*target].free || component[*target] == label)
                    continue;
                if (component[*target] || has_left(graph, *target))
                    closed = false;
                else
                    component[members[size++] = *target] = label;
            }
        for (uint32_t i = 0; closed && i < size; i++)
            found = graph->vertices[members[i]].in_cycle = true;
    }
    free(component);
    free(members);
    free(order);
    return found;
}
