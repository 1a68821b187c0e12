/* board.h: the files in RUN/.live/, for those who write them. */
#ifndef RANKWISE_RUNDIR_LIVE_BOARD_H
#define RANKWISE_RUNDIR_LIVE_BOARD_H

#include "rundir/live/live.h"

struct run;

#define BOARD_FOLDER ".live"

/* Create RUN's folder and its board for the launch KEY. If that name holds another launch, go on
 * to NAME-2, NAME-3 and so on; every node of a launch arrives at the same one. */
int board_claim(struct run *run, uint64_t key, struct error *err);

size_t heartbeat_size(const struct beat_node *node);
/* Stamp NODE and publish it as PART's. Returns -1 with errno on failure. */
int heartbeat_write(struct beat_node *node, const char *folder, const char *part);
/* Has each node that is still there saved its stacks, after an order to stop? */
bool heartbeats_are_halted(const struct heartbeats *beats);

/* Stopping takes two steps, so that no rank dies before all have been recorded: nodes halt, which
 * is to save their stacks; then whoever gave the order says to end. */
struct stop_order {
    uint32_t cause; /* a stop_cause, or 0 */
    int32_t signal; /* what the ranks are sent */
    int32_t status; /* what the job exits with; 0 leaves that to the ranks */
    uint32_t end;
};

struct orders {
    int64_t stacks_wanted; /* grows with each request */
    struct stop_order stop;
};

/* Each returns -1 with errno on failure. */
int orders_read(const char *folder, struct orders *orders);
int orders_ask_stacks(const char *folder, int64_t *request);
/* Only the first to try may order a stop; the rest get EEXIST. */
int orders_begin_stop(const char *folder, const struct stop_order *stop);
int orders_end_stop(const char *folder);

/* A node whose ranks have ended leaves the watch to whichever node first takes it. */
void watch_give_up(const char *folder);
bool watch_take_over(const char *folder);

#endif
