/* watchdog.h: for how long a whole job has certainly been stuck. */
#ifndef RANKWISE_LAUNCH_AGENT_WATCHDOG_H
#define RANKWISE_LAUNCH_AGENT_WATCHDOG_H

#include "rundir/live/live.h"

/* A zeroed struct has seen nothing. */
struct watchdog {
    struct sighting *sightings; /* one a node */
    size_t count;
    double looked_at;
    double noted_s; /* the stall's length when it was last reported */
};

/* The time for which no rank has made progress while some rank waited in MPI, going by BEATS as
 * read at NOW. Nodes' clocks are never compared, and a node whose heartbeat is late or missing is
 * taken to be making progress. */
double watchdog_look(struct watchdog *watchdog, const struct heartbeats *beats, double now);

/* For how long all of NODE's running ranks have been quiet; INFINITY if none runs. */
double watchdog_quiet_s(const struct beat_node *node);

#endif
