/* hang_waits.h: what is kept of each rank for the diagnosis of a hang. Private to hang*.c. */
#ifndef RANKWISE_DIAGNOSE_HANG_WAITS_H
#define RANKWISE_DIAGNOSE_HANG_WAITS_H

#include "diagnose/hang.h"
#include "format/records_mpi.h"

#include <uthash.h>

enum posture {
    POSTURE_UNKNOWN, /* it left no record */
    POSTURE_AT_WORK, /* it has used MPI lately, and has not waited unusually long */
    POSTURE_OUTSIDE, /* it has not used MPI for a while */
    POSTURE_STUCK,
    POSTURE_FINALIZING,
    POSTURE_EXITED,
};

struct communicator {
    uint64_t identity;
    struct members_record *members; /* of both groups */
    size_t member_count;
    size_t anyone; /* its node in the graph for a wildcard, or 0 */
    struct meeting *meetings;
    UT_hash_handle hh;
};

/* An operation, with its references followed. */
struct step {
    struct communicator *comm; /* or NULL */
    const struct frame *where; /* or NULL */
    uint64_t sequence;
    int32_t peer, tag;
    uint16_t call;
    bool awaited; /* the rank cannot go on without it, unless it is done already */
};

/* Point-to-point messages exchanged with one peer. */
struct traffic {
    int32_t peer;
    uint32_t sent, received;
};

struct span {
    uint32_t first, count;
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
    struct span pending;       /* steps: its call and its open requests */
    struct span sent;          /* steps: its latest sends */
    struct span standing;      /* steps: its latest collective on each communicator */
    struct span traffic;       /* by peer, each once */
};

struct waits {
    struct symbols *symbols;
    struct waiter *ranks;
    int32_t rank_count;
    struct communicator *comms;
    struct step *steps;
    struct traffic *traffic;
    size_t step_count, traffic_count;
};

#define EACH_STEP(waits, span, item)                                                               \
    for (const struct step *item = (span).count ? (waits)->steps + (span).first : NULL;            \
         item && item < (waits)->steps + (span).first + (span).count; item++)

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

/* The awaited steps that RANK still lacks, as far as can be told, for the caller to free. MPI may
 * have completed some of an MPI_Waitall's requests without the rank having been told. */
const struct step **waits_lacking(const struct waits *waits, int32_t rank, size_t *count);

/* A message that *SENDER has sent to RANK, which fits RECEIVE but for its tag. Or NULL. */
const struct step *waits_stray_message(const struct waits *waits, int32_t rank,
                                       const struct step *receive, int32_t *sender);

#endif
