/* log.h: the events that --check-mpi recorded on all ranks, and the checks that replay them. */
#ifndef RANKWISE_ANALYSIS_MISUSE_LOG_H
#define RANKWISE_ANALYSIS_MISUSE_LOG_H

#include "analysis/misuse/deliveries.h"

/* Ids are places in `events`. The first is not used, so 0 is none. */
struct event {
    struct logged_record record;
    struct call_site site;
    const struct datatype_record *type; /* or NULL */
    int32_t rank;
    uint32_t partner; /* a message's other end, or what a completion completes */
    uint32_t done;    /* the event that completes it, which may be itself */
    uint32_t next;    /* in a ring of one collective's events */
};

struct rank_log {
    uint32_t first, end;
    struct datatype_record *types;
};

/* A zeroed struct is empty. */
struct event_log {
    struct event *events, *channels;
    size_t count, channel_count;
    struct rank_log *ranks;
    size_t rank_count;
    struct rankset cut, unordered; /* ranks whose events end early, or were left out */
    uint32_t shortest_cut;         /* the fewest events that one of the former has */
    bool has_unlogged_order;       /* see CHECKS_UNLOGGED_ORDER */
};

void event_log_add_rank(struct event_log *log, struct symbols *symbols, const struct view *view);
/* Pair each receive with its send, and report those whose types differ. */
void event_log_match(struct event_log *log, const struct deliveries *deliveries,
                     struct reports *reports);
void event_log_clear(struct event_log *log);

/* These need the log matched. */
void replay_find_deadlock(const struct event_log *log, struct reports *reports);
void races_find(const struct event_log *log, struct reports *reports);
void accesses_check(const struct event_log *log, struct reports *reports);

#endif
