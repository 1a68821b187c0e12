/* Whether the members of a communicator made the same collective call, and if not, who is odd. */
#include "analysis/hang/hang_graph.h"

#include "rundir/records/mpi_calls.h"

enum { MOST_SIDES = 16 };

/* Those who made one call at a meeting. */
struct side {
    uint16_t call;
    int32_t root;
    struct rankset ranks;
    int64_t votes;
};

struct attendance {
    struct side sides[MOST_SIDES];
    size_t side_count;
    struct rankset ahead;  /* they have begun later collectives */
    struct rankset others; /* there was no room for their side */
    bool anyone_coming;    /* a member is behind, or still at work */
};

static void take_side(struct attendance *attendance, int32_t rank, const struct step *step,
                      const struct step *meeting)
{
    /* The two groups of an intercommunicator name the root differently. */
    bool rooted =
        mpi_call_info(step->call)->traits & IS_ROOTED && step->peer >= 0 && meeting->peer >= 0;
    int32_t root = rooted ? step->peer : PEER_NONE;
    struct side *side = attendance->sides, *end = side + attendance->side_count;
    while (side < end &&
           (side->call != step->call || (rooted && side->root != PEER_NONE && side->root != root)))
        side++;
    if (side == end && attendance->side_count == MOST_SIDES) {
        rankset_add(&attendance->others, rank);
        return;
    }
    if (side == end)
        attendance->sides[attendance->side_count++] =
            (struct side){.call = step->call, .root = root};
    rankset_add(&side->ranks, rank);
    side->votes++;
}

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
            take_side(attendance, member.rank, step, meeting);
        }
    }
}

/* The side that most members took, or NULL for a draw. One that has gone ahead counts for any sort
 * of call that it has made. MPI_Finalize loses a draw: it is where a rank that skips ends up.
 * The root of those that have gone ahead is not known, so the usual one, 0, wins a draw. */
static const struct side *find_majority(struct attendance *attendance, const struct waits *waits)
{
    const struct side *best = NULL;
    int64_t most = 0;
    for (struct side *side = attendance->sides; side < attendance->sides + attendance->side_count;
         side++) {
        for (int32_t rank = -1;
             side->call != CALL_Finalize && (rank = rankset_next(&attendance->ahead, rank)) >= 0;)
            side->votes += waits->ranks[rank].collectives_done >> side->call % 64 & 1;
        bool is_usual = side->root <= 0 || !attendance->ahead.range_count;
        int64_t score = 4 * side->votes + (side->call == CALL_Finalize ? 0 : 1 + is_usual);
        if (score >= most)
            best = score > most ? side : NULL;
        most = score > most ? score : most;
    }
    return best;
}

void meeting_judge(const struct waits *waits, const struct step *meeting, struct rankset *culprits,
                   struct rankset *victims)
{
    struct attendance attendance = {0};
    take_attendance(&attendance, waits, meeting);
    if (attendance.side_count > 1) {
        const struct side *majority = find_majority(&attendance, waits);
        for (size_t i = 0; i < attendance.side_count; i++)
            rankset_add_all(&attendance.sides[i] == majority ? victims : culprits,
                            &attendance.sides[i].ranks);
        rankset_add_all(culprits, &attendance.others);
    } else if (attendance.side_count && attendance.ahead.range_count && !attendance.anyone_coming &&
               mpi_call_info(meeting->call)->kind == KIND_COLLECTIVE) {
        /* All have been here and it has not ended, so those who left made some other call. */
        bool few_stayed = attendance.sides[0].votes < rankset_size(&attendance.ahead);
        rankset_add_all(few_stayed ? culprits : victims, &attendance.sides[0].ranks);
        rankset_add_all(few_stayed ? victims : culprits, &attendance.ahead);
    }
    for (size_t i = 0; i < attendance.side_count; i++)
        rankset_clear(&attendance.sides[i].ranks);
    rankset_clear(&attendance.ahead);
    rankset_clear(&attendance.others);
}
