/* The verdict on a hang. Each finder below looks for one kind of cause; if it finds it, it sets who
 * is at fault and writes the sentence. They are tried from the most specific on. */
#include "diagnose/hang_text.h"

#include "base/memory.h"
#include "format/mpi_calls.h"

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

/* Those who made one call at a meeting. */
struct side {
    uint16_t call;
    int32_t root;
    struct rankset ranks;
    int64_t votes;
};

struct attendance {
    struct side *sides;
    size_t side_count;
    struct rankset ahead; /* they have begun later collectives */
    bool anyone_coming;   /* a member is behind, or still at work */
};

static void take_attendance(struct attendance *attendance, const struct waits *waits,
                            const struct step *meeting)
{
    for (struct member_cursor member = {.comm = meeting->comm}; member_next(waits, &member);) {
        const struct step *step = waits_standing(waits, member.rank, meeting->comm);
        enum posture posture = waits->ranks[member.rank].posture;
        attendance->anyone_coming |= posture == POSTURE_AT_WORK || posture == POSTURE_OUTSIDE;
        if (!step || step->sequence < meeting->sequence) {
            attendance->anyone_coming = true;
        } else if (step->sequence > meeting->sequence) {
            rankset_add(&attendance->ahead, member.rank);
        } else {
            /* The two groups of an intercommunicator name the root differently. */
            bool rooted = mpi_call_info(step->call)->traits & IS_ROOTED && step->peer >= 0 &&
                          meeting->peer >= 0;
            int32_t root = rooted ? step->peer : PEER_NONE;
            size_t i = 0;
            while (i < attendance->side_count &&
                   (attendance->sides[i].call != step->call ||
                    (rooted && attendance->sides[i].root != PEER_NONE &&
                     attendance->sides[i].root != root)))
                i++;
            if (i == attendance->side_count)
                *APPEND(attendance->sides, attendance->side_count) =
                    (struct side){.call = step->call, .root = root};
            rankset_add(&attendance->sides[i].ranks, member.rank);
            attendance->sides[i].votes++;
        }
    }
}

/* The side that most members took, or NULL for a draw. One that has gone ahead counts for any sort
 * of call that it has made. MPI_Finalize loses a draw: it is where a rank that skips ends up. */
static const struct side *find_majority(struct attendance *attendance, const struct waits *waits)
{
    const struct side *best = NULL;
    int64_t most = 0;
    for (struct side *side = attendance->sides; side < attendance->sides + attendance->side_count;
         side++) {
        for (int32_t rank = -1;
             side->call != CALL_Finalize && (rank = rankset_next(&attendance->ahead, rank)) >= 0;)
            side->votes += waits->ranks[rank].collectives_done >> side->call % 64 & 1;
        int64_t score = 2 * side->votes + (side->call != CALL_Finalize);
        if (score >= most)
            best = score > most ? side : NULL;
        most = score > most ? score : most;
    }
    return best;
}

static bool judge_meeting(struct inquiry *inquiry, const struct step *meeting)
{
    static const char heading[] = "collectives do not match";
    struct attendance attendance = {0};
    struct rankset culprits = {0}, victims = {0};
    take_attendance(&attendance, inquiry->waits, meeting);
    if (attendance.side_count > 1) {
        const struct side *majority = find_majority(&attendance, inquiry->waits);
        for (size_t i = 0; i < attendance.side_count; i++)
            rankset_add_all(&attendance.sides[i] == majority ? &victims : &culprits,
                            &attendance.sides[i].ranks);
    } else if (attendance.side_count && attendance.ahead.range_count && !attendance.anyone_coming &&
               mpi_call_info(meeting->call)->kind == KIND_COLLECTIVE) {
        /* All have been here and it has not ended, so those who left made some other call. */
        bool few_stayed = attendance.sides[0].votes < rankset_size(&attendance.ahead);
        rankset_add_all(few_stayed ? &culprits : &victims, &attendance.sides[0].ranks);
        rankset_add_all(few_stayed ? &victims : &culprits, &attendance.ahead);
    }
    for (size_t i = 0; i < attendance.side_count; i++)
        rankset_clear(&attendance.sides[i].ranks);
    free(attendance.sides);
    rankset_clear(&attendance.ahead);
    return culprits.range_count && blame(inquiry, HANG_COLLECTIVE, heading, &culprits, &victims);
}

static bool find_mismatched_collective(struct inquiry *inquiry)
{
    for (const struct communicator *comm = inquiry->waits->comms; comm; comm = comm->hh.next) {
        const struct step *earliest = NULL;
        for (const struct meeting *meeting = comm->meetings; meeting; meeting = meeting->next)
            if (!earliest || meeting->step->sequence < earliest->sequence)
                earliest = meeting->step;
        if (earliest && judge_meeting(inquiry, earliest))
            return true;
    }
    return false;
}

/* The receivers among SUSPECTS that have a message with another tag are at fault, and so are its
 * senders if they are held in that send. */
static bool find_wrong_tag(struct inquiry *inquiry, const struct rankset *suspects)
{
    /* Each wildcard costs a look at every rank, and a few make the case. */
    int wildcards_left = 16;
    struct rankset *at_fault = &inquiry->hang->at_fault;
    for (int32_t rank = -1, sender; (rank = rankset_next(suspects, rank)) >= 0;) {
        const struct step *receive = inquiry->graph.nodes[rank].lacks;
        if (!receive || (receive->peer == PEER_ANY && wildcards_left-- <= 0))
            continue;
        const struct step *send = waits_stray_message(inquiry->waits, rank, receive, &sender);
        if (!send)
            continue;
        if (!at_fault->range_count) {
            fputs("a tag does not match: ", inquiry->sentence);
            put_doings(inquiry->sentence, &inquiry->graph,
                       &(struct rankset){&(struct rank_range){rank, rank}, 1});
            fprintf(inquiry->sentence, " for tag %d, but rank %d sent tag %d", receive->tag, sender,
                    send->tag);
            put_where(inquiry->sentence, send->where);
            inquiry->hang->kind = HANG_TAG;
        }
        const struct step *held = inquiry->graph.nodes[sender].lacks;
        rankset_add(at_fault, rank);
        if (held && step_sends(held) && held->peer == rank)
            rankset_add(at_fault, sender);
    }
    return at_fault->range_count;
}

/* Where a cycle passes through a collective, the smaller of those in it and those not is at fault.
 */
static bool find_skipped_collective(struct inquiry *inquiry)
{
    const struct graph *graph = &inquiry->graph;
    const struct node *fullest = NULL;
    for (const struct node *node = graph->nodes; node < graph->nodes + graph->node_count; node++)
        if (node->knotted && node->meeting &&
            (!fullest || node->reverse_edges.count > fullest->reverse_edges.count))
            fullest = node;
    if (!fullest || fullest->reverse_edges.count <= fullest->edges.count)
        return false;
    struct rankset present = {0}, absent = {0};
    for (uint32_t i = 0; i < fullest->reverse_edges.count; i++)
        rankset_add(&present, (int32_t)graph->reverse_edges[fullest->reverse_edges.first + i]);
    EACH_EDGE (graph, fullest - graph->nodes, rank) {
        if (graph->nodes[*rank].knotted)
            rankset_add(&absent, (int32_t)*rank);
    }
    return blame(inquiry, HANG_COLLECTIVE, "deadlock over a skipped collective", &absent, &present);
}

static bool find_deadlock(struct inquiry *inquiry)
{
    if (!graph_find_knots(&inquiry->graph))
        return false;
    struct rankset cycle = {0};
    for (int32_t rank = 0; rank < inquiry->waits->rank_count; rank++)
        if (inquiry->graph.nodes[rank].knotted)
            rankset_add(&cycle, rank);
    if (!find_wrong_tag(inquiry, &cycle) && !find_skipped_collective(inquiry))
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
    bool *leads = xcalloc(graph->node_count, sizeof *leads),
         *reached = xcalloc(graph->node_count, sizeof *reached);
    for (uint32_t node = 0; node < graph->node_count; node++) {
        leads[node] = node < rank_count && is_sought(&ranks[node]);
        if (node >= rank_count && !graph->nodes[node].free)
            EACH_EDGE (graph, node, rank)
                leads[node] |= leads[*rank];
    }
    for (uint32_t node = 0; node < graph->node_count; node++) {
        bool follow = node < rank_count ? is_waiting(&ranks[node]) && !graph->nodes[node].free
                                        : reached[node];
        EACH_EDGE (graph, node, target) {
            if (!follow || !leads[*target])
                continue;
            reached[*target] = true;
            if (node < rank_count)
                rankset_add(waiting, (int32_t)node);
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
    return waiter->posture == POSTURE_STUCK;
}

static bool is_held(const struct waiter *waiter)
{
    return is_stuck(waiter) || waiter->posture == POSTURE_FINALIZING;
}

static bool is_outside(const struct waiter *waiter)
{
    return waiter->posture == POSTURE_OUTSIDE;
}

static bool find_desertion(struct inquiry *inquiry)
{
    struct rankset gone = {0}, waiting = {0};
    if (!find_awaited(&inquiry->graph, waiter_has_left, is_stuck, &gone, &waiting))
        return false;
    bool unrecorded = inquiry->waits->ranks[gone.ranges[0].first].posture == POSTURE_UNKNOWN;
    if (find_wrong_tag(inquiry, &waiting)) {
        rankset_clear(&gone);
        rankset_clear(&waiting);
        return true;
    }
    bool few_wait = !unrecorded && rankset_size(&waiting) < rankset_size(&gone);
    return blame(inquiry, HANG_DESERTED,
                 unrecorded ? "a rank is missing" : "a wait that cannot end",
                 few_wait ? &waiting : &gone, few_wait ? &gone : &waiting);
}

static bool find_straggler(struct inquiry *inquiry)
{
    struct rankset outside = {0}, waiting = {0};
    graph_release(&inquiry->graph, false);
    return find_awaited(&inquiry->graph, is_outside, is_held, &outside, &waiting) &&
           blame(inquiry, HANG_STRAGGLER, "straggler", &outside, &waiting);
}

static void describe_work(struct inquiry *inquiry)
{
    struct rankset stuck = {0};
    for (int32_t rank = 0; rank < inquiry->waits->rank_count; rank++)
        if (is_stuck(&inquiry->waits->ranks[rank]))
            rankset_add(&stuck, rank);
    fputs(stuck.range_count ? "no rank holds up another, but " : "no rank is stuck in MPI",
          inquiry->sentence);
    put_doings(inquiry->sentence, &inquiry->graph, &stuck);
    rankset_clear(&stuck);
}

void hang_diagnose(struct hang *hang, struct waits *waits)
{
    size_t length;
    *hang = (struct hang){0};
    struct inquiry inquiry = {
        .hang = hang, .waits = waits, .sentence = open_memstream(&hang->text, &length)};
    graph_build(&inquiry.graph, waits);
    graph_release(&inquiry.graph, true);
    if (!find_mismatched_collective(&inquiry) && !find_deadlock(&inquiry) &&
        !find_desertion(&inquiry) && !find_straggler(&inquiry))
        describe_work(&inquiry);
    fclose(inquiry.sentence);

    if (hang->at_fault.range_count)
        hang->where = waits->ranks[hang->at_fault.ranges[0].first].where;
    for (int32_t rank = 0; rank < waits->rank_count; rank++)
        if (is_held(&waits->ranks[rank]))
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
