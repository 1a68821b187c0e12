/* replay.h: all ranks' single MPI calls, played again on a network that takes no time.
 *
 * What is left of a call is its wait for a late rank. Each wait is then charged to the code that
 * ran meanwhile on the late rank, or on the rank that it was waiting for in turn. */
#ifndef RANKWISE_ANALYSIS_REPLAY_REPLAY_H
#define RANKWISE_ANALYSIS_REPLAY_REPLAY_H

#include "rundir/records/view.h"

struct replay;

/* A rank to read, and how to number its call sites: from 0, and alike on all ranks. */
struct replay_source {
    const struct view *view;
    uint32_t thread;
    double span_s; /* from MPI's start to its end */
    uint32_t (*site_of)(void *context, uint64_t code, uint16_t call);
    void *context;
};

/* The calls of one site whose other ends were recorded too. They stand for the whole run, so those
 * of a window count several times. */
struct replayed_site {
    double calls, time_s;
    double unmatched_calls; /* the others, which are in none of these figures */
    double waiting_s;       /* until the last rank that they needed had come */
    double ideal_s;         /* their time on the ideal network */
};

/* The code that one rank runs between two calls. */
struct replayed_code {
    int32_t rank;
    uint32_t after, before; /* sites; the first may be INDEX_ABSENT */
    double caused_s;        /* other ranks' waiting */
    double critical_s;      /* on the critical path */
};

struct replay_result {
    struct replayed_site *sites; /* by number */
    struct replayed_code *codes; /* by rank */
    size_t site_count, code_count;
    double coverage;    /* the share of the run that the calls are from */
    double useful_s;    /* between the calls, of all ranks; it counts as the sites' calls do */
    double end_saved_s; /* waiting in MPI_Finalize that the ideal network saves, of all ranks */
};

struct replay *replay_create(void);
void replay_destroy(struct replay *replay); /* accepts NULL */

/* Add each rank once, and all in the same way. */
void replay_add_windows(struct replay *replay, const struct replay_source *source);
void replay_add_timeline(struct replay *replay, const struct replay_source *source);
size_t replay_rank_count(const struct replay *replay);

/* The caller clears the result. */
struct replay_result replay_run(struct replay *replay);
void replay_result_clear(struct replay_result *result);

#endif
