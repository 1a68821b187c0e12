/* hang_waits.h: what is kept of each rank for the diagnosis of a hang. Private to hang*.c. */
#ifndef RANKWISE_ANALYSIS_HANG_HANG_WAITS_H
#define RANKWISE_ANALYSIS_HANG_HANG_WAITS_H

#include "analysis/hang/hang.h"
#include "common/index.h"
#include "rundir/records/records_mpi.h"

#include <uthash.h>

enum posture {
    POSTURE_UNKNOWN, /* it left no record */
    POSTURE_AT_WORK, /* it has used MPI lately, and has not waited unusually long */
    POSTURE_OUTSIDE, /* it has not used MPI for a while */
    POSTURE_STUCK,
    POSTURE_FINALIZING,
    POSTURE_EXITED,
};

/* What the thread that speaks for a rank is doing: one that is at work, or else one that waits. */
struct stance {
    enum posture posture;
    const struct activity_record *activity; /* zeroed if no thread has used MPI */
    const struct operation *operation;      /* that it is in, or polls with; or NULL */
    double seconds;
};
struct stance stance_of_rank(struct symbols *symbols, const struct view *view);

enum { MOST_MEETINGS = 8 };

struct span {
    uint32_t first, count;
};

struct communicator {
    struct span members; /* of both groups */
    /* The rest belongs to the graph. Its nodes are 0 until they are needed. */
    const struct step *earliest;      /* of the collectives that a rank is held in, or NULL */
    uint32_t meetings[MOST_MEETINGS]; /* the nodes of that one and the next */
    uint32_t anyone;                  /* the node of a wildcard */
};

/* An operation, with its references followed. */
struct step {
    struct communicator *comm; /* or NULL */
    const struct frame *where; /* or NULL */
    uint64_t sequence;
    int32_t peer, tag;
    uint16_t call;
    bool awaited; /* the rank cannot go on without it, unless it is done already */
    bool is_call; /* it is the call in progress, and no request */
};

/* A lock on a one-sided window that is held. */
struct lock {
    uint64_t key;
    int32_t holder;
    const struct frame *where; /* it was taken, or NULL */
    UT_hash_handle hh;
};

/* Point-to-point messages exchanged with one peer. */
struct traffic {
    int32_t peer;
    uint32_t sent, received;
};

struct waiter {
    enum posture posture;
    uint16_t call; /* that it is in, or polls with */
    bool polling;
    bool one_is_enough; /* of the awaited steps */
    bool in_world;      /* it has at least entered MPI_Init */
    const struct frame *where;
    double seconds;
    uint64_t collectives_done; /* a bit for each sort, by call id modulo 64 */
    struct span pending;       /* steps: its call, open requests and locks, by peer */
    struct span sent;          /* steps: its latest sends */
    struct span standing;      /* steps: its latest collective on each communicator */
    struct span traffic;       /* by peer, each once */
};

/* Ranks make the same few calls, and finding the user's line for one takes several look-ups. */
enum { KNOWN_LINES = 256 };
struct known_line {
    const struct place *place;
    uint16_t call;
    const struct frame *where;
};

struct waits {
    struct known_line lines[KNOWN_LINES];
    struct symbols *symbols;
    struct waiter *ranks;
    int32_t rank_count;
    struct pair_index comm_ids; /* by identity */
    struct communicator **comms;
    struct members_record *members;
    struct lock *locks;
    struct step *steps;
    struct traffic *traffic;
    size_t comm_count, member_count, step_count, traffic_count;
};

#define EACH_STEP(waits, steps_, item)                                                             \
    for (const struct step *item##_end, *item = waits_span(waits, steps_, &item##_end);            \
         item < item##_end; item++)

static inline const struct step *waits_span(const struct waits *waits, struct span span,
                                            const struct step **end)
{
    *end = waits->steps + span.first + span.count;
    return waits->steps + span.first;
}

/* Start from {.comm = comm}; false after the last member that is a rank of WAITS. */
struct member_cursor {
    const struct communicator *comm;
    size_t run;
    int32_t index, rank;
};
bool member_next(const struct waits *waits, struct member_cursor *cursor);

int traffic_compare(const void *a, const void *b); /* by peer */

bool step_sends(const struct step *step);
bool step_receives(const struct step *step);
bool step_is_collective(const struct step *step);
bool step_is_one_sided(const struct step *step); /* on a known window, and not collective */

/* Those of RANK's pending steps that have that PEER. */
struct span waits_pending_with(const struct waits *waits, int32_t rank, int32_t peer);

/* Fill LACKING, which has room for all of RANK's pending steps, with the awaited ones that it still
 * lacks as far as can be told, and return how many. MPI may have completed some of an MPI_Waitall's
 * requests without the rank having been told. */
size_t waits_lacking(const struct waits *waits, int32_t rank, const struct step **lacking);

/* Has a peer that RANK dealt with sent it more than it received? */
bool waits_has_unread(const struct waits *waits, int32_t rank);

/* A message that *SENDER has sent to RANK, which fits RECEIVE but for its tag or but for its
 * communicator. Or NULL. */
const struct step *waits_stray_message(const struct waits *waits, int32_t rank,
                                       const struct step *receive, int32_t *sender);
/* The same for one that fits but for its source. */
const struct step *waits_message_from_another(const struct waits *waits, int32_t rank,
                                              const struct step *receive, int32_t *sender);

/* Once RANK's pending steps are in. */
void waits_note_locks(struct waits *waits, int32_t rank);
/* Another rank's lock that keeps RANK's STEP from ending, or NULL. */
const struct lock *waits_lock_in_the_way(const struct waits *waits, int32_t rank,
                                         const struct step *step);

#endif
