/* pace.h: how often each node may touch the shared file system. The job's total load is bounded,
 * so every period grows with the number of nodes. */
#ifndef RANKWISE_RUNDIR_LIVE_PACE_H
#define RANKWISE_RUNDIR_LIVE_PACE_H

#include <stdint.h>

double pace_orders_s(int32_t nodes);
/* A short HANG_TIMEOUT_S quickens it; that is 0 for none. */
double pace_heartbeat_s(int32_t nodes, double hang_timeout_s);
/* Until the next periodic save of BYTES, for a job that has run for AGE_S. */
double pace_save_s(int32_t nodes, double bytes, double age_s);

/* How long to wait for every node to act on an order. */
double pace_answer_s(int32_t nodes);

/* The first time after AFTER at which the calendar clock is a multiple of PERIOD_S. Nodes that work
 * at the same moments delay a tightly coupled job once, and not each in turn. */
double pace_in_step(double after, double period_s);

/* Seconds on a clock that only goes forward. */
double pace_now(void);
/* A timeout for poll(2) that ends at DEADLINE, which may be INFINITY. */
int pace_timeout_ms(double deadline);

#endif
