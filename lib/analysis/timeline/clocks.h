/* clocks.h: one time axis for all ranks, on which no message arrives before it was sent.
 *
 * A node's ranks share a counter, so they agree already. Nodes start from their calendar clocks,
 * and each is then moved as a whole as far as its messages demand. Where clocks also drift, a rank
 * that would still receive too early is delayed from that moment on. */
#ifndef RANKWISE_ANALYSIS_TIMELINE_CLOCKS_H
#define RANKWISE_ANALYSIS_TIMELINE_CLOCKS_H

#include "rundir/records/view.h"

struct clocks;

struct clocks *clocks_create(void);
void clocks_destroy(struct clocks *clocks); /* accepts NULL */

/* Add every rank, then align once. */
void clocks_add(struct clocks *clocks, const struct view *view);
void clocks_align(struct clocks *clocks);

/* RANK's moment TICKS, in nanoseconds since the first rank started. It never runs backwards. */
int64_t clocks_ns(const struct clocks *clocks, int32_t rank, uint64_t ticks);

/* A number above 0 that the two ends of one message share; 0 if the other end was not recorded.
 * NTH counts RANK's EVENT_SENT and EVENT_RECEIVED together, from 0. */
uint64_t clocks_message(const struct clocks *clocks, int32_t rank, size_t nth);

#endif
