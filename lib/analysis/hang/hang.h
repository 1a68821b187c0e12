/* hang.h: who is waiting for whom, from each rank's call in progress.
 * output/verdict/hang_text.h puts the result into words. */
#ifndef RANKWISE_ANALYSIS_HANG_HANG_H
#define RANKWISE_ANALYSIS_HANG_HANG_H

#include "common/rankset.h"

struct frame;
struct symbols;
struct view;

enum wait_state {
    WAIT_UNKNOWN, /* it left no record */
    WAIT_AT_WORK, /* it has used MPI lately, and has not waited unusually long */
    WAIT_OUTSIDE, /* it has not used MPI for a while */
    WAIT_STUCK,
    WAIT_FINALIZING,
    WAIT_EXITED,
};

enum hang_kind {
    /* Nothing is wrong. */
    HANG_NONE,      /* no rank is stuck in MPI */
    HANG_NO_MPI,    /* no MPI call was recorded */
    HANG_UNBLOCKED, /* some have waited long, but for ranks that are at work */
    /* These may only be slow. */
    HANG_INSIDE_COLLECTIVE, /* it has not ended, though all its members began it */
    HANG_INSIDE_CALL,       /* a call does not return, though it lacks no other rank */
    HANG_STRAGGLER,         /* they wait for a rank that is outside MPI */
    /* These cannot end. */
    HANG_DEADLOCK, /* a cycle */
    HANG_COLLECTIVES_DIFFER,
    HANG_COLLECTIVE_SKIPPED,
    HANG_UNMATCHED,    /* a few wait for a message from those who have gone on to a collective */
    HANG_TAG,          /* a message is there, with another tag */
    HANG_COMMUNICATOR, /* or on another communicator */
    HANG_LOCK,         /* a window's lock is held by a rank that waits for those who want it */
    HANG_DESERTED,     /* they wait for a rank that has finished or died */
    HANG_MISSING,      /* they wait for a rank that left no record */
    HANG_KIND_COUNT
};

static inline bool hang_is_found(enum hang_kind kind)
{
    return kind > HANG_UNBLOCKED;
}

static inline bool hang_is_permanent(enum hang_kind kind)
{
    return kind >= HANG_DEADLOCK;
}

enum peer_role {
    ROLE_NO_PEER,
    ROLE_ANY_SOURCE,
    ROLE_SOURCE,
    ROLE_DESTINATION,
    ROLE_ROOT,
    ROLE_TARGET
};

/* Ranks that do the same thing at the same place. Calls are ids from mpi_calls.h, or 0. */
struct hang_group {
    struct rankset ranks, waits_for;
    enum wait_state state;
    uint16_t call;            /* that they are in, or poll with */
    uint16_t request_call;    /* that made the request which they wait for */
    enum peer_role peer_role; /* ROLE_NO_PEER too if their peers differ */
    int32_t peer;
    int32_t lock_holder;            /* of the lock that they wait for, or -1 */
    const struct frame *lock_where; /* it was taken, or NULL */
    const struct frame *where;      /* the user's own line, or NULL */
    const char *called;             /* the library's function that it calls there, or NULL */
    double seconds;                 /* the longest that any of them has waited */
    bool at_fault;
};

struct hang_groups {
    struct hang_group *items;
    size_t count;
};

/* A message that was sent, and nearly fits a receive that waits. */
struct stray_message {
    bool exists;
    int32_t sender, receiver, sent_tag, wanted_tag;
    const struct frame *where; /* it was sent, or NULL */
};

struct hang {
    enum hang_kind kind;
    struct rankset at_fault;
    struct hang_groups culprits, victims; /* those that show what kind of hang it is */
    struct stray_message message;
    uint16_t
        unknown_peers_call; /* a call that is waited in, of which it is not known whom it needs */
    bool lacks_requests;    /* a stuck rank had more open than could be recorded */
    const struct frame *where; /* of the first rank at fault, or NULL */
    double seconds;            /* since any rank that waits last got on */
    struct hang_groups groups; /* of all ranks, those at fault first; empty if never diagnosed */
};

/* Gathers a few dozen bytes a rank, so that the files are read once for every analysis. */
struct waits;

/* Frames in the result belong to SYMBOLS. */
struct waits *waits_create(struct symbols *symbols);
void waits_add(struct waits *waits, const struct view *view);
void waits_destroy(struct waits *waits); /* accepts NULL */

/* Once, after the last waits_add. */
void hang_diagnose(struct hang *hang, struct waits *waits);
void hang_clear(struct hang *hang);

#endif
