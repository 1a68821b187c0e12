/* Whether the members of a communicator made the same collective call, and if not, who differs. */
#include "analysis/hang/graph.h"

#include "rundir/records/mpi_calls.h"

enum { MOST_SIDES = 16 };

/* Those who made one call at an instance of a collective. */
struct side {
    uint16_t call;
    int32_t root;
    struct rankset ranks;
    int64_t votes;
};

struct calls_made {
    struct side sides[MOST_SIDES];
    size_t side_count;
    struct rankset ahead;  /* they have begun later collectives */
    struct rankset others; /* there was no room for their side */
    bool anyone_coming;    /* a member is behind, or still at work */
};

static void take_side(struct calls_made *made, int32_t rank, const struct mpi_op *op,
                      const struct mpi_op *instance)
{
    /* The two groups of an intercommunicator name the root differently. */
    bool rooted =
        mpi_call_info(op->call)->traits & IS_ROOTED && op->peer >= 0 && instance->peer >= 0;
    int32_t root = rooted ? op->peer : PEER_NONE;
    struct side *side = made->sides, *end = side + made->side_count;
    while (side < end &&
           (side->call != op->call || (rooted && side->root != PEER_NONE && side->root != root)))
        side++;
    if (side == end && made->side_count == MOST_SIDES) {
        rankset_add(&made->others, rank);
        return;
    }
    if (side == end)
        made->sides[made->side_count++] = (struct side){.call = op->call, .root = root};
    rankset_add(&side->ranks, rank);
    side->votes++;
}

static void list_calls_made(struct calls_made *made, const struct waits *waits,
                            const struct mpi_op *instance)
{
    for (struct member_cursor member = {.comm = instance->comm}; member_next(waits, &member);) {
        const struct mpi_op *op = waits_last_collective(waits, member.rank, instance->comm);
        enum wait_state state = waits->ranks[member.rank].state;
        made->anyone_coming |= state == WAIT_AT_WORK || state == WAIT_OUTSIDE;
        if (!op || op->sequence < instance->sequence) {
            made->anyone_coming = true;
        } else if (op->sequence > instance->sequence) {
            rankset_add(&made->ahead, member.rank);
        } else {
            take_side(made, member.rank, op, instance);
        }
    }
}

/* The side that most members took, or NULL for a draw. One that has gone ahead counts for any sort
 * of call that it has made. MPI_Finalize loses a draw: it is where a rank that skips ends up.
 * The root of those that have gone ahead is not known, so the usual one, 0, wins a draw. */
static const struct side *find_majority(struct calls_made *made, const struct waits *waits)
{
    const struct side *best = NULL;
    int64_t most = 0;
    for (struct side *side = made->sides; side < made->sides + made->side_count; side++) {
        for (int32_t rank = -1;
             side->call != CALL_Finalize && (rank = rankset_next(&made->ahead, rank)) >= 0;)
            side->votes += waiter_has_called(&waits->ranks[rank], side->call);
        bool is_usual = side->root <= 0 || !made->ahead.range_count;
        int64_t score = 4 * side->votes + (side->call == CALL_Finalize ? 0 : 1 + is_usual);
        if (score >= most)
            best = score > most ? side : NULL;
        most = score > most ? score : most;
    }
    return best;
}

/* All have been here and it has not ended, so those who left made some other call. */
static bool others_went_past(const struct calls_made *made, const struct mpi_op *instance)
{
    return made->side_count == 1 && made->ahead.range_count && !made->anyone_coming &&
           mpi_call_info(instance->call)->kind == KIND_COLLECTIVE;
}

static void calls_made_clear(struct calls_made *made)
{
    for (size_t i = 0; i < made->side_count; i++)
        rankset_clear(&made->sides[i].ranks);
    rankset_clear(&made->ahead);
    rankset_clear(&made->others);
}

void collective_judge(const struct waits *waits, const struct mpi_op *instance,
                      struct rankset *culprits, struct rankset *victims)
{
    struct calls_made made = {0};
    list_calls_made(&made, waits, instance);
    if (made.side_count > 1) {
        const struct side *majority = find_majority(&made, waits);
        for (size_t i = 0; i < made.side_count; i++)
            rankset_add_all(&made.sides[i] == majority ? victims : culprits, &made.sides[i].ranks);
        rankset_add_all(culprits, &made.others);
    } else if (others_went_past(&made, instance)) {
        bool few_stayed = made.sides[0].votes < rankset_size(&made.ahead);
        rankset_add_all(few_stayed ? culprits : victims, &made.sides[0].ranks);
        rankset_add_all(few_stayed ? victims : culprits, &made.ahead);
    }
    calls_made_clear(&made);
}

void collective_add_differing(const struct waits *waits, int32_t rank, const struct mpi_op *op,
                              struct rankset *differing)
{
    struct calls_made made = {0};
    list_calls_made(&made, waits, op);
    for (size_t i = 0; made.side_count > 1 && i < made.side_count; i++)
        if (!rankset_has(&made.sides[i].ranks, rank))
            rankset_add_all(differing, &made.sides[i].ranks);
    if (others_went_past(&made, op))
        rankset_add_all(differing, &made.ahead);
    calls_made_clear(&made);
}
