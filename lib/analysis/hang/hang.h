/* hang.h: who is waiting for whom, from each rank's call in progress. */
#ifndef RANKWISE_ANALYSIS_HANG_HANG_H
#define RANKWISE_ANALYSIS_HANG_HANG_H

#include "common/rankset.h"

#include <stdio.h>

struct frame;
struct symbols;
struct view;

enum hang_kind {
    HANG_NONE,         /* nobody is stuck in MPI: the job was at work */
    HANG_DEADLOCK,     /* a cycle */
    HANG_STRAGGLER,    /* they wait for a rank that is outside MPI */
    HANG_COLLECTIVE,   /* a collective that some rank skipped, or called differently */
    HANG_UNMATCHED,    /* a few wait for a message from those who have gone on to a collective */
    HANG_TAG,          /* a message is there, with another tag */
    HANG_COMMUNICATOR, /* or on another communicator */
    HANG_LOCK,         /* a window's lock is held by a rank that waits for those who want it */
    HANG_INSIDE,       /* a call does not return, though it lacks no other rank */
    HANG_DESERTED,     /* they wait for a rank that has finished, died or left no record */
};

/* Ranks that do the same thing at the same place: a vertex of the wait-for graph. */
struct hang_group {
    struct rankset ranks;
    struct rankset waits_for;
    char *doing;               /* "waits in MPI_Recv from 1", "is outside MPI"; to suit `ranks` */
    const struct frame *where; /* the user's own line, or NULL */
    double seconds;            /* the longest that any of them has waited */
    bool at_fault;
};

struct hang {
    enum hang_kind kind;
    char *text; /* one sentence, with no capital or full stop */
    struct rankset at_fault;
    const struct frame *where; /* of the first rank at fault, or NULL */
    double seconds;            /* since any rank that waits last got on */
    struct hang_group *groups; /* those at fault first */
    size_t group_count;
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

/* The wait-for graph, a line for each group, and as a JSON array. */
void hang_print(FILE *out, const struct hang *hang);
json_t *hang_json(const struct hang *hang);

#endif
