/* steps.h: what the files of the replay share. Times are seconds on the nodes' calendar clocks. */
#ifndef RANKWISE_ANALYSIS_REPLAY_STEPS_H
#define RANKWISE_ANALYSIS_REPLAY_STEPS_H

#include "analysis/replay/replay.h"
#include "common/index.h"

/* One MPI call. */
struct step {
    double enter, end;
    uint32_t site;
    uint32_t first_deed; /* the next step's is its end */
    uint32_t node;       /* in `struct paths`, once it has been entered */
    uint16_t call;
    bool resumes; /* the calls before it were left out */
};

/* A call's part in a message or a collective. */
struct deed {
    uint8_t kind; /* enum window_kind */
    bool is_large, is_root;
    int32_t peer;
    uint32_t nth;     /* between the two ranks, or on the communicator */
    uint32_t channel; /* or the communicator */
    uint32_t link;    /* 0 if its other ends were not recorded */
};

struct gap {
    double from, until;
};

struct lane {
    int32_t rank;
    uint32_t host;
    double start, stop; /* of its time in MPI */
    struct step *steps; /* and one more, which ends the last one's deeds */
    struct deed *deeds;
    struct gap *gaps;
    size_t step_count, deed_count, gap_count;
    size_t first, end; /* the steps of the stretch at hand */
};

#define EACH_DEED(lane, step, deed)                                                                \
    for (struct deed *deed = (lane)->deeds + (step)->first_deed;                                   \
         deed < (lane)->deeds + (step)[1].first_deed; deed++)

struct host_clock {
    uint64_t ticks;
    double at, seconds_per_tick;
};

struct replay {
    struct lane *lanes;
    size_t lane_count;
    int64_t origin_unix_ns;
    struct name_index hosts;
    struct host_clock *clocks;
    uint32_t site_count;
    struct pair_index comms, memberships;
    uint32_t *comm_sizes;
};

/* What ranks wait for: a message's send, the members of a collective, or its root alone. */
struct link {
    uint32_t expected, arrived;
    double latest;       /* when the last of those so far entered its call */
    uint32_t node;       /* of the one that would be last on the ideal network */
    uint32_t parked;     /* 1 + the first lane that waits for the rest to be replayed */
    uint32_t lane, step; /* of a message: its receive, or until then its send */
    uint32_t next;       /* while matching: the channel's next message */
};

/* Set the link of each deed in the stretch at hand. A collective's root has the link after that of
 * its members. The caller frees the result, whose first is unused. */
struct link *replay_match(struct replay *replay);

/* The code before one step, in ideal time. Its parent is what ran just before it on the critical
 * path to it: the rank's own code, or that of the rank that it waited for. */
struct node {
    double start, end;
    double real_end;
    double waiters; /* ranks that waited all through it */
    double caused_s;
    uint32_t parent, jump, depth;
    uint32_t lane, step;
};

/* The first node is the root, and stands for all that came before the stretch. */
struct paths {
    struct node *nodes;
    size_t count;
};

uint32_t paths_add(struct paths *paths, struct node node);
/* A rank waited from the ideal time SINCE to the end of NODE. */
void paths_charge(struct paths *paths, uint32_t node, double since);
/* Complete each node's caused_s. */
void paths_settle(struct paths *paths);

/* Replay the stretch at hand, which begins at START, and add it WEIGHT times to RESULT's sites.
 * Returns the node that ends the critical path. */
uint32_t replay_stretch(struct replay *replay, double start, double weight, struct paths *paths,
                        struct replay_result *result);

#endif
