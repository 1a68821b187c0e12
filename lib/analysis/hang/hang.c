/* The verdict on a hang. Each finder below looks for one kind of cause; if it finds it, it sets who
 * is at fault and writes the sentence. They are tried from the most specific on. */
#include "analysis/hang/groups.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

struct inquiry {
    struct hang *hang;
    struct graph graph;
    const struct waits *waits;
    FILE *sentence;
};

/* Blame CULPRITS, and say what they and VICTIMS are doing. Clears both sets. */
static bool blame(struct inquiry *inquiry, enum hang_kind kind, const char *heading,
                  struct rankset *culprits, struct rankset *victims)
{
    inquiry->hang->kind = kind;
    rankset_add_all(&inquiry->hang->at_fault, culprits);
    fprintf(inquiry->sentence, "%s: ", heading);
    put_doings(inquiry->sentence, &inquiry->graph, culprits);
    if (victims->range_count) {
        fputs(", while ", inquiry->sentence);
        put_doings(inquiry->sentence, &inquiry->graph, victims);
    }
    rankset_clear(culprits);
    rankset_clear(victims);
    return true;
}

static bool find_mismatched_collectives(struct inquiry *inquiry)
{
    struct rankset culprits = {0}, victims = {0};
    const struct waits *waits = inquiry->waits;
    for (size_t i = 0; i < waits->comm_count; i++)
        if (waits->comms[i]->earliest)
            collective_judge(waits, waits->comms[i]->earliest, &culprits, &victims);
    return culprits.range_count &&
           blame(inquiry, HANG_COLLECTIVE, "collectives do not match", &culprits, &victims);
}

static void tell_stray_message(struct inquiry *inquiry, int32_t rank, int32_t sender,
                               const struct mpi_op *send)
{
    FILE *out = inquiry->sentence;
    const struct mpi_op *receive = inquiry->graph.vertices[rank].lacks;
    bool by_tag = send->comm == receive->comm;
    inquiry->hang->kind = by_tag ? HANG_TAG : HANG_COMMUNICATOR;
    fprintf(out, "a %s does not match: ", by_tag ? "tag" : "communicator");
    put_doings(out, &inquiry->graph, &(struct rankset){&(struct rank_range){rank, rank}, 1});
    if (by_tag)
        fprintf(out, " for tag %d, but rank %d sent tag %d", receive->tag, sender, send->tag);
    else
        fprintf(out, ", but rank %d sent that tag on another communicator", sender);
    put_where(out, send->where);
}

/* The receivers among SUSPECTS that have a message that nearly fits are at fault, and so are its
 * senders if they are held in that send. */
static bool find_stray_message(struct inquiry *inquiry, const struct rankset *suspects)
{
    /* Each wildcard costs a look at every rank, and a few make the case. */
    int wildcards_left = 16;
    struct rankset *at_fault = &inquiry->hang->at_fault;
    for (int32_t rank = -1, sender; (rank = rankset_next(suspects, rank)) >= 0;) {
        const struct mpi_op *receive = inquiry->graph.vertices[rank].lacks;
        if (!receive || (receive->peer == PEER_ANY && wildcards_left-- <= 0))
            continue;
        const struct mpi_op *send = waits_stray_message(inquiry->waits, rank, receive, &sender);
        if (!send)
            continue;
        if (!at_fault->range_count)
            tell_stray_message(inquiry, rank, sender, send);
        const struct mpi_op *held = inquiry->graph.vertices[sender].lacks;
        rankset_add(at_fault, rank);
        if (held && op_sends(held) && held->peer == rank)
            rankset_add(at_fault, sender);
    }
    return at_fault->range_count;
}

/* Where a cycle passes through a lock, its holder is at fault, unless it too waits for one. */
static bool find_kept_lock(struct inquiry *inquiry, const struct rankset *cycle)
{
    struct rankset holders = {0}, waiting = {0};
    for (int32_t rank = 0; rank < inquiry->waits->rank_count; rank++) {
        const struct lock *lock = graph_lock_awaited(&inquiry->graph, rank);
        if (lock && rankset_has(cycle, lock->holder) &&
            !graph_lock_awaited(&inquiry->graph, lock->holder)) {
            rankset_add(&holders, lock->holder);
            rankset_add(&waiting, rank);
        }
    }
    return holders.range_count &&
           blame(inquiry, HANG_LOCK, "a lock is not released", &holders, &waiting);
}

static bool blame_unmatched(struct inquiry *inquiry, struct rankset *absent,
                            struct rankset *present)
{
    int32_t rank = rankset_next(absent, -1), sender;
    blame(inquiry, HANG_UNMATCHED, "deadlock over an unmatched call", absent, present);
    const struct mpi_op *send = waits_message_from_another(
        inquiry->waits, rank, inquiry->graph.vertices[rank].lacks, &sender);
    if (send) {
        fprintf(inquiry->sentence, "; rank %d has not received what rank %d sent it", rank, sender);
        put_where(inquiry->sentence, send->where);
    }
    return true;
}

/* Where a cycle passes through a collective that most are in, the few that are not are at fault. */
static bool find_skipped_collective(struct inquiry *inquiry)
{
    const struct graph *graph = &inquiry->graph;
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
        return blame_unmatched(inquiry, &absent, &present);
    return blame(inquiry, HANG_COLLECTIVE, "deadlock over a skipped collective", &absent, &present);
}

static bool find_deadlock(struct inquiry *inquiry)
{
    if (!graph_find_cycles(&inquiry->graph))
        return false;
    struct rankset cycle = {0};
    for (int32_t rank = 0; rank < inquiry->waits->rank_count; rank++)
        if (inquiry->graph.vertices[rank].in_cycle)
            rankset_add(&cycle, rank);
    if (!find_stray_message(inquiry, &cycle) && !find_kept_lock(inquiry, &cycle) &&
        !find_skipped_collective(inquiry))
        blame(inquiry, HANG_DEADLOCK, "deadlock", &cycle, &(struct rankset){0});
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

static bool find_desertion(struct inquiry *inquiry)
{
    struct rankset gone = {0}, waiting = {0};
    if (!find_awaited(&inquiry->graph, waiter_has_left, is_stuck, &gone, &waiting))
        return false;
    bool unrecorded = inquiry->waits->ranks[gone.ranges[0].first].state == WAIT_UNKNOWN;
    if (find_stray_message(inquiry, &waiting)) {
        rankset_clear(&gone);
        rankset_clear(&waiting);
        return true;
    }
    /* Where as many wait as are waited for, it counts what the other ranks did, unless
     * messages left unread show that a rank went too soon. */
    int64_t excess = rankset_size(&gone) - rankset_size(&waiting);
    if (excess == 0 && !waits_has_unread(inquiry->waits, gone.ranges[0].first))
        for (int32_t rank = 0; rank < inquiry->waits->rank_count; rank++)
            excess += waiter_has_left(&inquiry->waits->ranks[rank]) -
                      is_stuck(&inquiry->waits->ranks[rank]);
    bool few_wait = !unrecorded && excess > 0;
    return blame(inquiry, HANG_DESERTED,
                 unrecorded ? "a rank is missing" : "a wait that cannot end",
                 few_wait ? &waiting : &gone, few_wait ? &gone : &waiting);
}

static bool find_straggler(struct inquiry *inquiry)
{
    struct rankset outside = {0}, waiting = {0};
    graph_release(&inquiry->graph, false);
    return find_awaited(&inquiry->graph, is_outside, waiter_is_held, &outside, &waiting) &&
           blame(inquiry, HANG_STRAGGLER, "straggler", &outside, &waiting);
}

/* No rank is stuck for want of another's call. One that is stuck by itself is at fault if others
 * wait for it. */
static void describe_rest(struct inquiry *inquiry)
{
    const struct graph *graph = &inquiry->graph;
    struct rankset alone = {0}, together = {0};
    bool all_came = false, uses_mpi = false;
    for (int32_t rank = 0; rank < inquiry->waits->rank_count; rank++) {
        const struct vertex *vertex = &graph->vertices[rank];
        uses_mpi |= inquiry->waits->ranks[rank].in_world;
        if (!is_stuck(&inquiry->waits->ranks[rank]))
            continue;
        bool is_alone = !vertex->edges.count && vertex->reverse_edges.count;
        rankset_add(is_alone ? &alone : &together, rank);
        EACH_EDGE (graph, rank, target)
            all_came |=
                graph->vertices[*target].is_collective && !graph->vertices[*target].edges.count;
    }
    if (alone.range_count) {
        blame(inquiry, HANG_INSIDE, "a call has not returned", &alone, &together);
        return;
    }
    inquiry->hang->kind = all_came ? HANG_INSIDE : HANG_NONE;
    fputs(all_came               ? "a collective has not ended, though all its members began it: "
          : together.range_count ? "no rank holds up another, but "
          : uses_mpi             ? "no rank is stuck in MPI"
                                 : "no MPI call was recorded",
          inquiry->sentence);
    put_doings(inquiry->sentence, graph, &together);
    rankset_clear(&together);
}

void hang_diagnose(struct hang *hang, struct waits *waits)
{
    size_t length;
    *hang = (struct hang){0};
    struct inquiry inquiry = {
        .hang = hang, .waits = waits, .sentence = open_memstream(&hang->text, &length)};
    graph_build(&inquiry.graph, waits);
    graph_release(&inquiry.graph, true);
    if (!find_mismatched_collectives(&inquiry) && !find_deadlock(&inquiry) &&
        !find_desertion(&inquiry) && !find_straggler(&inquiry))
        describe_rest(&inquiry);
    fclose(inquiry.sentence);

    if (hang->at_fault.range_count)
        hang->where = waits->ranks[hang->at_fault.ranges[0].first].where;
    for (int32_t rank = 0; rank < waits->rank_count; rank++)
        if (waiter_is_held(&waits->ranks[rank]))
            hang->seconds =
                fmin(hang->seconds ? hang->seconds : INFINITY, waits->ranks[rank].seconds);
    hang_make_groups(hang, &inquiry.graph);
    graph_clear(&inquiry.graph);
}

void hang_clear(struct hang *hang)
{
    for (size_t i = 0; i < hang->group_count; i++) {
        rankset_clear(&hang->groups[i].ranks);
        rankset_clear(&hang->groups[i].waits_for);
        free(hang->groups[i].doing);
    }
    free(hang->groups);
    free(hang->text);
    rankset_clear(&hang->at_fault);
    *hang = (struct hang){0};
}
