#include "launch/agent/watchdog.h"

#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* A heartbeat was written at some time between two looks, on the watchdog's own clock. */
struct sighting {
    uint64_t serial;
    double after, before;
};

double watchdog_quiet_s(const struct beat_node *node)
{
    double quiet_s = INFINITY;
    for (uint32_t i = 0; i < node->rank_count; i++)
        if (node->ranks[i].state < BEAT_EXITED)
            quiet_s = MIN(quiet_s, node->ranks[i].quiet_s);
    return quiet_s;
}

static double longest_wait_s(const struct beat_node *node)
{
    double waiting_s = 0;
    for (uint32_t i = 0; i < node->rank_count; i++)
        waiting_s = MAX(waiting_s, node->ranks[i].waiting_s);
    return waiting_s;
}

/* A large job can spend minutes with every rank in MPI_Init or MPI_Finalize, and be well. */
static double shortest_stall_s(const struct heartbeats *beats)
{
    const double START_UP_S = 300;
    for (size_t n = 0; n < beats->count; n++) {
        const struct beat_rank *ranks = beats->nodes[n]->ranks;
        for (uint32_t i = 0; i < beats->nodes[n]->rank_count; i++)
            if (ranks[i].state < BEAT_EXITED &&
                (!ranks[i].call || mpi_call_info(ranks[i].call)->kind != KIND_LIFECYCLE))
                return 0;
    }
    return START_UP_S;
}

double watchdog_look(struct watchdog *watchdog, const struct heartbeats *beats, double now)
{
    if (watchdog->count != beats->count) {
        free(watchdog->sightings);
        *watchdog = (struct watchdog){.sightings = xcalloc(beats->count, sizeof(struct sighting)),
                                      .count = beats->count,
                                      .looked_at = -INFINITY};
    }
    /* Every rank was quiet, and one was waiting, all the way from `since` to `until`. */
    double quiet_since = -INFINITY, waiting_since = INFINITY, until = now;
    for (size_t i = 0; i < beats->count; i++) {
        const struct beat_node *node = beats->nodes[i];
        struct sighting *seen = &watchdog->sightings[i];
        if (seen->serial != node->serial)
            *seen = (struct sighting){node->serial, watchdog->looked_at, now};
        if (node->over)
            continue;
        quiet_since = MAX(quiet_since, seen->before - watchdog_quiet_s(node));
        waiting_since = MIN(waiting_since, seen->before - longest_wait_s(node));
        until = MIN(until, seen->after);
    }
    watchdog->looked_at = now;
    double stall_s = until - MAX(quiet_since, waiting_since);
    return heartbeats_are_whole(beats) && stall_s > shortest_stall_s(beats) ? stall_s : 0;
}
