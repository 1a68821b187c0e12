#include "analysis/hang/hang_graph.h"

#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

#include <stdlib.h>
#include <sys/param.h>

bool waiter_has_left(const struct waiter *waiter)
{
    return waiter->posture == POSTURE_FINALIZING || waiter->posture == POSTURE_EXITED ||
           waiter->posture == POSTURE_UNKNOWN;
}

bool waiter_is_held(const struct waiter *waiter)
{
    return waiter->posture == POSTURE_STUCK || waiter->posture == POSTURE_FINALIZING;
}

const struct step *waits_standing(const struct waits *waits, int32_t rank,
                                  const struct communicator *comm)
{
    EACH_STEP (waits, waits->ranks[rank].standing, step) {
        if (step->comm == comm)
            return step;
    }
    return NULL;
}

static bool has_reached(const struct waits *waits, int32_t rank, const struct communicator *comm,
                        uint64_t sequence)
{
    const struct step *standing = waits_standing(waits, rank, comm);
    return standing && standing->sequence >= sequence;
}

/* A node's edges must be added together. */
static void add_edge(struct graph *graph, size_t from, size_t to)
{
    struct span *edges = &graph->nodes[from].edges;
    if (!edges->count++)
        edges->first = (uint32_t)graph->edge_count;
    *APPEND(graph->edges, graph->edge_count) = (uint32_t)to;
}

static size_t add_node(struct graph *graph)
{
    (void)APPEND(graph->nodes, graph->node_count);
    return graph->node_count - 1;
}

static size_t node_for_init(struct graph *graph)
{
    if (!graph->init_node) {
        graph->init_node = add_node(graph);
        for (int32_t rank = 0; rank < graph->waits->rank_count; rank++)
            if (!graph->waits->ranks[rank].in_world)
                add_edge(graph, graph->init_node, rank);
    }
    return graph->init_node;
}

/* Ranks can be spread over as many collectives as there are ranks. Those far ahead are taken to
 * wait for the hindmost alone, which keeps the edges few. */
static size_t node_for_meeting(struct graph *graph, const struct step *step)
{
    uint64_t earliest = step->comm->earliest->sequence;
    uint64_t lead = MIN(step->sequence - earliest, MOST_MEETINGS - 1);
    if (step->comm->meetings[lead])
        return step->comm->meetings[lead];
    size_t node = step->comm->meetings[lead] = (uint32_t)add_node(graph);
    graph->nodes[node].is_meeting = true;

    /* Without the root, nobody else's absence is known to matter. */
    const struct waits *waits = graph->waits;
    bool rooted = mpi_call_info(step->call)->traits & IS_ROOTED && step->peer >= 0 &&
                  step->peer < waits->rank_count;
    if (rooted && !has_reached(waits, step->peer, step->comm, earliest + lead))
        add_edge(graph, node, step->peer);
    else
        for (struct member_cursor member = {.comm = step->comm}; member_next(waits, &member);)
            if (!has_reached(waits, member.rank, step->comm, earliest + lead))
                add_edge(graph, node, member.rank);
    return node;
}

/* Members that have left count only if they are all there is, beside the one that waits. */
static size_t node_for_wildcard(struct graph *graph, struct communicator *comm)
{
    if (comm->anyone)
        return comm->anyone;
    comm->anyone = (uint32_t)add_node(graph);
    graph->nodes[comm->anyone].one_is_enough = true;
    int64_t staying = 0;
    for (struct member_cursor member = {.comm = comm}; member_next(graph->waits, &member);)
        staying += !waiter_has_left(&graph->waits->ranks[member.rank]);
    for (struct member_cursor member = {.comm = comm}; member_next(graph->waits, &member);)
        if (staying <= 1 || !waiter_has_left(&graph->waits->ranks[member.rank]))
            add_edge(graph, comm->anyone, member.rank);
    return comm->anyone;
}

/* -1 if it is not known who could provide RANK's STEP. */
static int64_t node_for(struct graph *graph, int32_t rank, const struct step *step)
{
    const struct waits *waits = graph->waits;
    if (step->call == CALL_Init || step->call == CALL_Init_thread)
        return (int64_t)node_for_init(graph);
    if (step_is_collective(step))
        return step->comm ? (int64_t)node_for_meeting(graph, step) : -1;
    const struct lock *lock = waits_lock_in_the_way(waits, rank, step);
    if (lock)
        return lock->holder;
    /* The group of MPI_Win_start or MPI_Comm_create_group is not recorded, so it could be anyone.
     */
    if ((step->peer == PEER_ANY || step->peer == PEER_NONE) && step->comm)
        return (int64_t)node_for_wildcard(graph, step->comm);
    if (step->peer < 0 || step->peer >= waits->rank_count)
        return -1;
    /* A window's owner need only be inside MPI, in whatever call. */
    bool is_served = step_is_one_sided(step) && waits->ranks[step->peer].posture != POSTURE_OUTSIDE;
    return is_served ? -1 : step->peer;
}

static void add_rank_edges(struct graph *graph, int32_t rank, const struct step **lacking,
                           int64_t *targets)
{
    size_t count = waits_lacking(graph->waits, rank, lacking);
    for (size_t i = 0; i < count; i++)
        targets[i] = node_for(graph, rank, lacking[i]);
    for (size_t i = 0; i < count; i++)
        if (targets[i] >= 0)
            add_edge(graph, rank, targets[i]);
    graph->nodes[rank].lacks = count ? lacking[0] : NULL;
    graph->nodes[rank].one_is_enough = graph->waits->ranks[rank].one_is_enough;
}

static void note_earliest_collectives(const struct waits *waits, const struct waiter *waiter)
{
    EACH_STEP (waits, waiter->pending, step) {
        struct communicator *comm = step->awaited && step_is_collective(step) ? step->comm : NULL;
        if (comm && (!comm->earliest || step->sequence < comm->earliest->sequence))
            comm->earliest = step;
    }
}

static void add_reverse_edges(struct graph *graph)
{
    graph->reverse_edges = xcalloc(graph->edge_count, sizeof *graph->reverse_edges);
    for (size_t i = 0; i < graph->edge_count; i++)
        graph->nodes[graph->edges[i]].reverse_edges.first++;
    for (uint32_t node = 0, total = 0; node < graph->node_count; node++) {
        uint32_t incoming = graph->nodes[node].reverse_edges.first;
        graph->nodes[node].reverse_edges.first = total;
        total += incoming;
    }
    for (uint32_t node = 0; node < graph->node_count; node++)
        EACH_EDGE (graph, node, target) {
            struct span *span = &graph->nodes[*target].reverse_edges;
            graph->reverse_edges[span->first + span->count++] = node;
        }
}

void graph_build(struct graph *graph, struct waits *waits)
{
    *graph = (struct graph){.waits = waits, .edges = xcalloc(1, sizeof *graph->edges)};
    size_t most_pending = 0;
    for (int32_t rank = 0; rank < waits->rank_count; rank++) {
        add_node(graph);
        most_pending = MAX(most_pending, waits->ranks[rank].pending.count);
        if (waiter_is_held(&waits->ranks[rank]))
            note_earliest_collectives(waits, &waits->ranks[rank]);
    }
    const struct step **lacking = xcalloc(most_pending, sizeof *lacking);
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
    free(graph->nodes);
    free(graph->edges);
    free(graph->reverse_edges);
}

const struct lock *graph_lock_awaited(const struct graph *graph, int32_t rank)
{
    const struct step *lacks = graph->nodes[rank].lacks;
    return lacks ? waits_lock_in_the_way(graph->waits, rank, lacks) : NULL;
}

static bool has_left(const struct graph *graph, size_t node)
{
    return node < (size_t)graph->waits->rank_count && waiter_has_left(&graph->waits->ranks[node]);
}

void graph_release(struct graph *graph, bool trust_outside)
{
    uint32_t *lacking = xcalloc(graph->node_count, sizeof *lacking);
    uint32_t *queue = xcalloc(graph->node_count, sizeof *queue), queued = 0;
    for (uint32_t i = 0; i < graph->node_count; i++) {
        struct node *node = &graph->nodes[i];
        bool outside = i < (uint32_t)graph->waits->rank_count &&
                       graph->waits->ranks[i].posture == POSTURE_OUTSIDE;
        lacking[i] = node->one_is_enough ? 1 : node->edges.count;
        node->free = !node->edges.count && !has_left(graph, i) && (trust_outside || !outside);
        if (node->free)
            queue[queued++] = i;
    }
    for (uint32_t next = 0; next < queued; next++) {
        struct span waiters = graph->nodes[queue[next]].reverse_edges;
        for (uint32_t i = 0; i < waiters.count; i++) {
            uint32_t waiter = graph->reverse_edges[waiters.first + i];
            if (!graph->nodes[waiter].free && !has_left(graph, waiter) && --lacking[waiter] == 0) {
                graph->nodes[waiter].free = true;
                queue[queued++] = waiter;
            }
        }
    }
    free(queue);
    free(lacking);
}

/* The nodes that could be in a cycle, in the order that a search against the edges finishes them.
 */
static uint32_t order_by_finishing(const struct graph *graph, uint32_t *order)
{
    uint32_t *stack = xcalloc(graph->node_count, sizeof *stack), depth = 0, finished = 0;
    uint32_t *tried = xcalloc(graph->node_count, sizeof *tried); /* edges, plus one once entered */
    for (uint32_t root = 0; root < graph->node_count; root++)
        for (uint32_t next = root;;) {
            if (!tried[next] && !graph->nodes[next].free && !has_left(graph, next)) {
                tried[next] = 1;
                stack[depth++] = next;
            }
            while (depth &&
                   tried[stack[depth - 1]] > graph->nodes[stack[depth - 1]].reverse_edges.count)
                order[finished++] = stack[--depth];
            if (!depth)
                break;
            uint32_t top = stack[depth - 1];
            next = graph->reverse_edges[graph->nodes[top].reverse_edges.first + tried[top]++ - 1];
        }
    free(tried);
    free(stack);
    return finished;
}

/* Kosaraju's algorithm, which meets each component after all those that it waits for. */
bool graph_find_knots(struct graph *graph)
{
    uint32_t *order = xcalloc(graph->node_count, sizeof *order);
    uint32_t *members = xcalloc(graph->node_count, sizeof *members);
    uint32_t *component = xcalloc(graph->node_count, sizeof *component);
    bool found = false;
    for (uint32_t label = order_by_finishing(graph, order); label > 0; label--) {
        if (component[order[label - 1]])
            continue;
        uint32_t size = 0;
        bool closed = true;
        component[members[size++] = order[label - 1]] = label;
        for (uint32_t i = 0; i < size; i++)
            EACH_EDGE (graph, members[i], target) {
                if (graph->nodes[*target].free || component[*target] == label)
                    continue;
                if (component[*target] || has_left(graph, *target))
                    closed = false;
                else
                    component[members[size++] = *target] = label;
            }
        for (uint32_t i = 0; closed && i < size; i++)
            found = graph->nodes[members[i]].knotted = true;
    }
    free(component);
    free(members);
    free(order);
    return found;
}
