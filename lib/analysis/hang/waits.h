/* waits.h: what is kept of each rank for the diagnosis of a hang. Private to this folder. */
#ifndef RANKWISE_ANALYSIS_HANG_WAITS_H
#define RANKWISE_ANALYSIS_HANG_WAITS_H

#include "analysis/hang/hang.h"
#include "analysis/stacks/libraries.h"
#include "common/index.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/records/records_mpi.h"

/* What a rank is doing, going by its thread that is at work, or else by one that waits. */
struct thread_wait {
    enum wait_state state;
    const struct activity_record *activity; /* zeroed if no thread has used MPI */
    const struct operation *operation;      /* that it is in, or polls with; or NULL */
    double seconds;
};
struct thread_wait rank_wait(struct symbols *symbols, const struct view *view);

enum { MOST_INSTANCES = 8 };

struct span {
    uint32_t first, count;
};

struct communicator {
    struct span members; /* of both groups */
    /* The rest belongs to the graph. Its vertices are 0 until they are needed. */
    const struct mpi_op *earliest;      /* of the collectives that a rank is held in, or NULL */
    uint32_t instances[MOST_INSTANCES]; /* the vertices of that one and the next */
    uint32_t anyone;                    /* the vertex of a wildcard */
};

/* An operation, with its references followed. */
struct mpi_op {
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
    int32_t holder;
    const struct frame *where; /* it was taken, or NULL */
};

/* Point-to-point messages exchanged with one peer. */
struct traffic {
    int32_t peer;
    uint32_t sent, received;
};

struct waiter {
    enum wait_state state;
    uint16_t call;      /* that it is in, or polls with */
    bool one_is_enough; /* of the awaited ops */
    bool in_world;      /* it has at least entered MPI_Init */
    const struct frame *where;
    const char *called; /* the library's function that `where` is a call of, or NULL */
    double seconds;
    uint8_t collectives_done[CALL_COUNT / 8 + 1]; /* a bit for each call id */
    struct span pending;          /* ops: its call, open requests and locks, by peer */
    struct span sent;             /* ops: its latest sends */
    struct span last_collectives; /* ops: its latest collective on each communicator */
    struct span traffic;          /* by peer, each once */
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
    struct judged_frames judged;
    struct symbols *symbols;
    struct waiter *ranks;
    int32_t rank_count;
    struct pair_index comm_ids; /* by identity */
    struct communicator **comms;
    struct members_record *members;
    struct pair_index lock_ids; /* by window, target and mode */
    struct lock *locks;
    struct mpi_op *ops;
    struct traffic *traffic;
    bool lacks_requests; /* a stuck rank had more open than could be recorded */
    size_t lock_count, comm_count, member_count, op_count, traffic_count;
};

#define EACH_OP(waits, ops_, item)                                                                 \
    for (const struct mpi_op *item##_end, *item = waits_span(waits, ops_, &item##_end);            \
         item < item##_end; item++)

static inline const struct mpi_op *waits_span(const struct waits *waits, struct span span,
                                              const struct mpi_op **end)
{
    *end = waits->ops + span.first + span.count;
    return waits->ops + span.first;
}

/* Start from {.comm = comm}; false after the last member that is a rank of WAITS. */
struct member_cursor {
    const struct communicator *comm;
    size_t run;
    int32_t index, rank;
};
bool member_next(const struct waits *waits, struct member_cursor *cursor);

int traffic_compare(const void *a, const void *b); /* by peer */

/* Has it finished a call of the collective CALL, on any communicator? */
static inline bool waiter_has_called(const struct waiter *waiter, uint16_t call)
{
    return call < CALL_COUNT && waiter->collectives_done[call / 8] >> call % 8 & 1;
}

bool op_sends(const struct mpi_op *op);
bool op_receives(const struct mpi_op *op);
bool op_is_collective(const struct mpi_op *op);
bool op_is_one_sided(const struct mpi_op *op); /* on a known window, and not collective */

/* Those of RANK's pending ops that have that PEER. */
struct span waits_pending_with(const struct waits *waits, int32_t rank, int32_t peer);

/* Fill LACKING, which has room for all of RANK's pending ops, with the awaited ones that it still
 * lacks as far as can be told, and return how many. MPI may have completed some of an MPI_Waitall's
 * requests without the rank having been told. */
size_t waits_lacking(const struct waits *waits, int32_t rank, const struct mpi_op **lacking);

/* Has a peer that RANK dealt with sent it more than it received? */
bool waits_has_unread(const struct waits *waits, int32_t rank);

/* A message that *SENDER has sent to RANK, which fits RECEIVE but for its tag or but for its
 * communicator. Or NULL. */
const struct mpi_op *waits_stray_message(const struct waits *waits, int32_t rank,
                                         const struct mpi_op *receive, int32_t *sender);
/* The same for one that fits but for its source. */
const struct mpi_op *waits_message_from_another(const struct waits *waits, int32_t rank,
                                                const struct mpi_op *receive, int32_t *sender);

/* Once RANK's pending ops are in. */
void waits_note_locks(struct waits *waits, int32_t rank);
/* Another rank's lock that keeps RANK's OP from ending, or NULL. */
const struct lock *waits_lock_in_the_way(const struct waits *waits, int32_t rank,
                                         const struct mpi_op *op);

#endif
