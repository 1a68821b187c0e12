#include "rundir/live/pace.h"

#include "common/sigsafe/clock.h"

#include <math.h>
#include <sys/param.h>

/* The most that a whole job asks of the file system in a second. */
static const double ORDER_READS = 200, HEARTBEATS = 50, SAVES = 10, SAVED_BYTES = 20e6;

double pace_orders_s(int32_t nodes)
{
    return MAX(0.25, nodes / ORDER_READS);
}

double pace_heartbeat_s(int32_t nodes, double hang_timeout_s)
{
    double wanted_s = hang_timeout_s ? MIN(MAX(hang_timeout_s / 10, 0.1), 0.5) : 0.5;
    return MAX(wanted_s, nodes / HEARTBEATS);
}

double pace_save_s(int32_t nodes, double bytes, double age_s)
{
    /* Often at first, so that a job that dies young leaves something too. */
    double wanted_s = MIN(MAX(age_s, 1), 60);
    double allowed_s = MAX(nodes / SAVES, nodes * bytes / SAVED_BYTES);
    return MAX(wanted_s, allowed_s);
}

double pace_answer_s(int32_t nodes)
{
    return 10 + 2 * pace_orders_s(nodes);
}

double pace_now(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC) / 1e9;
}

double pace_in_step(double after, double period_s)
{
    double calendar = after + ((double)clock_ns(CLOCK_REALTIME) / 1e9 - pace_now());
    return after + period_s - fmod(calendar, period_s);
}

int pace_timeout_ms(double deadline)
{
    double left_s = deadline - pace_now();
    return isinf(left_s) ? -1 : left_s <= 0 ? 0 : (int)(MIN(left_s, 3600) * 1000) + 1;
}
