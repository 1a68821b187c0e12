/* The verdict on a hang. Each finder below looks for one kind of cause; if it finds it, it sets the
 * kind and who is at fault. They are tried from the most specific on. */
#include "analysis/hang/groups.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

struct diagnosis {
    struct hang *hang;
    struct graph graph;
    const struct waits *waits;
};

/* Clears both sets. */
static bool blame(struct diagnosis *diagnosis, enum hang_kind kind, struct rankset *culprits,
                  struct rankset *victims)
{
    struct hang *hang = diagnosis->hang;
    hang->kind = kind;
    rankset_add_all(&hang->at_fault, culprits);
    hang_groups_add(&hang->culprits, &diagnosis->graph, culprits, true);
    hang_groups_add(&hang->victims, &diagnosis->graph, victims, false);
    rankset_clear(culprits);
    rankset_clear(victims);
    return true;
}

static bool find_mismatched_collectives(struct diagnosis *diagnosis)
{
    struct rankset culprits = {0}, victims = {0};
    const struct waits *waits = diagnosis->waits;
    for (size_t i = 0; i < waits->comm_count; i++)
        if (waits->comms[i]->earliest)
            collective_judge(waits, waits->comms[i]->earliest, &culprits, &victims);
    return culprits.range_count && blame(diagnosis, HANG_COLLECTIVES_DIFFER, &culprits, &victims);
}

static void note_stray_message(struct diagnosis *diagnosis, int32_t rank, int32_t sender,
                               const struct mpi_op *send)
{
    diagnosis->hang->message = (struct stray_message){
        true, sender, rank, send->tag, diagnosis->graph.vertices[rank].lacks->tag, send->where};
}

/* The receivers among SUSPECTS that have a message that nearly fits are at fault, and so are its
 * senders if they are held in that send. */
static bool find_stray_message(struct diagnosis *diagnosis, const struct rankset *suspects)
{
    /* Each wildcard costs a look at every rank, and a few make the case. */
    int wildcards_left = 16;
    struct rankset *at_fault = &diagnosis->hang->at_fault;
    for (int32_t rank = -1, sender; (rank = rankset_next(suspects, rank)) >= 0;) {
        const struct mpi_op *receive = diagnosis->graph.vertices[rank].lacks;
        if (!receive || (receive->peer == PEER_ANY && wildcards_left-- <= 0))
            continue;
        const struct mpi_op *send = waits_stray_message(diagnosis->waits, rank, receive, &sender);
        if (!send)
            continue;
        if (!at_fault->range_count) {
            struct rankset receiver = {0};
            rankset_add(&receiver, rank);
            blame(diagnosis, send->comm == receive->comm ? HANG_TAG : HANG_COMMUNICATOR, &receiver,
                  &(struct rankset){0});
            note_stray_message(diagnosis, rank, sender, send);
        }
        const struct mpi_op *held = diagnosis->graph.vertices[sender].lacks;
        rankset_add(at_fault, rank);
        if (held && op_sends(held) && held->peer == rank)
            rankset_add(at_fault, sender);
    }
    return at_fault->range_count;
}

/* Where a cycle passes through a lock, its holder is at fault, unless it too waits for one. */
static bool find_kept_lock(struct diagnosis *diagnosis, const struct rankset *cycle)
{
    struct rankset holders = {0}, waiting = {0};
    for (int32_t rank = 0; rank < diagnosis->waits->rank_count; rank++) {
        const struct lock *lock = graph_lock_awaited(&diagnosis->graph, rank);
        if (lock && rankset_has(cycle, lock->holder) &&
            !graph_lock_awaited(&diagnosis->graph, lock->holder)) {
            rankset_add(&holders, lock->holder);
            rankset_add(&waiting, rank);
        }
    }
    return holders.range_count && blame(diagnosis, HANG_LOCK, &holders, &waiting);
}

static bool blame_unmatched(struct diagnosis *diagnosis, struct rankset *absent,
                            struct rankset *present)
{
    int32_t rank = rankset_next(absent, -1), sender;
    blame(diagnosis, HANG_UNMATCHED, absent, present);
    const struct mpi_op *send = waits_message_from_another(
        diagnosis->waits, rank, diagnosis->graph.vertices[rank].lacks, &sender);
    if (send)
        note_stray_message(diagnosis, rank, sender, send);
    return true;
}

/* Where a cycle passes through a collective that most are in, the few that are not are at fault. */
static bool find_skipped_collective(struct diagnosis *diagnosis)
{
    const struct graph *graph = &diagnosis->graph;
    const struct vertex *fullest = NULL;
    for (const struct vertex *vertex = graph->vertices;
         vertex < graph->vertices + graph->vertex_count; vertex++)
        if (vertex->in_cycle && vertex->is_collective &&
            vertex->reverse_edges.count > vertex->edges.count &&
            (!fullest || vertex->edges.count < fullest->edges.count))
            fullest = vertex;
    if (!fullest)
        return false;
    struct rankset present = {0}, absent = {0};
    for (uint32_t i = 0; i < fullest->reverse_edges.count; i++)
        rankset_add(&present, (int32_t)graph->reverse_edges[fullest->reverse_edges.first + i]);
    EACH_EDGE (graph, fullest - graph->vertices, rank) {
        if (graph->vertices[*rank].in_cycle)
            rankset_add(&absent, (int32_t)*rank);
    }
    if (!op_is_collective(graph->vertices[rankset_next(&absent, -1)].lacks))
        return blame_unmatched(diagnosis, &absent, &present);
    return blame(diagnosis, HANG_COLLECTIVE_SKIPPED, &absent, &present);
}

static bool find_deadlock(struct diagnosis *diagnosis)
{
    if (!graph_find_cycles(&diagnosis->graph))
        return false;
    struct rankset cycle = {0};
    for (int32_t rank = 0; rank < diagnosis->waits->rank_count; rank++)
        if (diagnosis->graph.vertices[rank].in_cycle)
            rankset_add(&cycle, rank);
    if (!find_stray_message(diagnosis, &cycle) && !find_kept_lock(diagnosis, &cycle) &&
        !find_skipped_collective(diagnosis))
        blame(diagnosis, HANG_DEADLOCK, &cycle, &(struct rankset){0});
    rankset_clear(&cycle);
    return true;
}

/* Find the ranks that pass IS_SOUGHT and that others, who pass IS_WAITING and are not free, wait
 * for, directly or through one collective or wildcard. */
static bool find_awaited(const struct graph *graph, bool (*is_sought)(const struct waiter *),
                         bool (*is_waiting)(const struct waiter *), struct rankset *awaited,
                         struct rankset *waiting)
{
    const struct waiter *ranks = graph->waits->ranks;
    uint32_t rank_count = (uint32_t)graph->waits->rank_count;
    bool *leads = xcalloc(graph->vertex_count, sizeof *leads),
         *reached = xcalloc(graph->vertex_count, sizeof *reached);
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        leads[vertex] = vertex < rank_count && is_sought(&ranks[vertex]);
        if (vertex >= rank_count && !graph->vertices[vertex].free)
            EACH_EDGE (graph, vertex, rank)
                leads[vertex] |= leads[*rank];
    }
    for (uint32_t vertex = 0; vertex < graph->vertex_count; vertex++) {
        bool follow = vertex < rank_count
                          ? is_waiting(&ranks[vertex]) && !graph->vertices[vertex].free
                          : reached[vertex];
        EACH_EDGE (graph, vertex, target) {
            if (!follow || !leads[*target])
                continue;
            reached[*target] = true;
            if (vertex < rank_count)
                rankset_add(waiting, (int32_t)vertex);
        }
    }
    for (uint32_t rank = 0; rank < rank_count; rank++)
        if (reached[rank])
            rankset_add(awaited, (int32_t)rank);
    free(reached);
    free(leads);
    return awaited->range_count;
}

static bool is_stuck(const struct waiter *waiter)
{
    return waiter->state == WAIT_STUCK;
}

static bool is_outside(const struct waiter *waiter)
{
    return waiter->state == WAIT_OUTSIDE;
}

static bool find_desertion(struct diagnosis *diagnosis)
{
    struct rankset gone = {0}, waiting = {0};
    if (!find_awaited(&diagnosis->graph, waiter_has_left, is_stuck, &gone, &waiting))
        return false;
    bool unrecorded = diagnosis->waits->ranks[gone.ranges[0].first].state == WAIT_UNKNOWN;
    if (find_stray_message(diagnosis, &waiting)) {
        rankset_clear(&gone);
        rankset_clear(&waiting);
        return true;
    }
    /* The smaller group is at fault: the ranks that wait, or those that left. If they are equal,
     * it is one that left messages unread, or else the group that is smaller in the whole job. */
    int64_t excess = rankset_size(&gone) - rankset_size(&waiting);
    if (excess == 0 && !waits_has_unread(diagnosis->waits, gone.ranges[0].first))
        for (int32_t rank = 0; rank < diagnosis->waits->rank_count; rank++)
            excess += waiter_has_left(&diagnosis->waits->ranks[rank]) -
                      is_stuck(&diagnosis->waits->ranks[rank]);
    bool few_wait = !unrecorded && excess > 0;
    return blame(diagnosis, unrecorded ? HANG_MISSING : HANG_DESERTED, few_wait ? &waiting : &gone,
                 few_wait ? &gone : &waiting);
}

static bool find_straggler(struct diagnosis *diagnosis)
{
    struct rankset outside = {0}, waiting = {0};
    graph_release(&diagnosis->graph, false);
    return find_awaited(&diagnosis->graph, is_outside, waiter_is_held, &outside, &waiting) &&
           blame(diagnosis, HANG_STRAGGLER, &outside, &waiting);
}

/* No rank is stuck for want of another's call. One that is stuck by itself is at fault if others
 * wait for it. */
static bool find_rest(struct diagnosis *diagnosis)
{
    const struct graph *graph = &diagnosis->graph;
    struct rankset alone = {0}, together = {0};
    bool all_came = false, uses_mpi = false;
    for (int32_t rank = 0; rank < diagnosis->waits->rank_count; rank++) {
        const struct vertex *vertex = &graph->vertices[rank];
        uses_mpi |= diagnosis->waits->ranks[rank].in_world;
        if (!is_stuck(&diagnosis->waits->ranks[rank]))
            continue;
        bool is_alone = !vertex->edges.count && vertex->reverse_edges.count;
        rankset_add(is_alone ? &alone : &together, rank);
        EACH_EDGE (graph, rank, target)
            all_came |=
                graph->vertices[*target].is_collective && !graph->vertices[*target].edges.count;
    }
    enum hang_kind kind = alone.range_count      ? HANG_INSIDE_CALL
                          : all_came             ? HANG_INSIDE_COLLECTIVE
                          : together.range_count ? HANG_UNBLOCKED
                          : uses_mpi             ? HANG_NONE
                                                 : HANG_NO_MPI;
    return blame(diagnosis, kind, &alone, &together);
}

/* The graph takes such a call to need any, or every, member of its communicator. */
static uint16_t find_call_with_unknown_peers(const struct graph *graph)
{
    for (int32_t rank = 0; rank < graph->waits->rank_count; rank++) {
        const struct mpi_op *op = graph->vertices[rank].lacks;
        if (op && op->comm && !graph_lock_awaited(graph, rank) &&
            (op_is_collective(op) ? mpi_call_info(op->call)->traits & IS_NEIGHBOURLY
                                  : op->peer == PEER_NONE))
            return op->call;
    }
    return 0;
}

static void summarise(struct hang *hang, const struct graph *graph)
{
    const struct waits *waits = graph->waits;
    struct rankset others = {0};
    hang->lacks_requests = waits->lacks_requests;
    if (hang->at_fault.range_count) {
        hang->where = waits->ranks[hang->at_fault.ranges[0].first].where;
        /* Calls that differ are seen as such, whoever needs whom. */
        if (hang->kind != HANG_COLLECTIVES_DIFFER)
            hang->unknown_peers_call = find_call_with_unknown_peers(graph);
    }
    for (int32_t rank = 0; rank < waits->rank_count; rank++) {
        if (waiter_is_held(&waits->ranks[rank]))
            hang->seconds =
                fmin(hang->seconds ? hang->seconds : INFINITY, waits->ranks[rank].seconds);
        if (!rankset_has(&hang->at_fault, rank))
            rankset_add(&others, rank);
    }
    hang_groups_add(&hang->groups, graph, &hang->at_fault, true);
    hang_groups_add(&hang->groups, graph, &others, false);
    hang_groups_link(&hang->groups, graph);
    rankset_clear(&others);
}

void hang_diagnose(struct hang *hang, struct waits *waits)
{
    static bool (*const finders[])(struct diagnosis *) = {
        find_mismatched_collectives, find_deadlock, find_desertion, find_straggler, find_rest};
    struct diagnosis diagnosis = {.hang = hang, .waits = waits};
    *hang = (struct hang){0};
    graph_build(&diagnosis.graph, waits);
    graph_release(&diagnosis.graph, true);
    for (size_t i = 0; i < COUNT_OF(finders); i++)
        if (finders[i](&diagnosis))
            break;
    summarise(hang, &diagnosis.graph);
    graph_clear(&diagnosis.graph);
}

void hang_clear(struct hang *hang)
{
    hang_groups_clear(&hang->groups);
    hang_groups_clear(&hang->culprits);
    hang_groups_clear(&hang->victims);
    rankset_clear(&hang->at_fault);
    *hang = (struct hang){0};
}
