/* order.h: what must have happened before what. Private to the module. */
#ifndef RANKWISE_ANALYSIS_TIMELINE_ORDER_H
#define RANKWISE_ANALYSIS_TIMELINE_ORDER_H

#include "common/index.h"
#include "rundir/records/view.h"

/* One end of a message, or a rank's entry to or exit from a meeting. The marks of one message or
 * meeting share a link: none of its arrivals comes before any of its departures. */
struct mark {
    uint64_t ticks;
    uint32_t link;     /* from 1, or 0 if it has no counterpart; until linked, its channel */
    uint32_t nth : 31; /* on its end of that channel */
    uint32_t arrival : 1;
};

/* One rank's: its messages in the order of their events, and then its meetings. */
struct marks {
    struct mark *items;
    size_t count;
};

/* A channel is some meetings, or the messages with one sender, receiver, communicator and tag. A
 * zeroed struct has none. */
struct channels {
    struct pair_index routes, ids;
    struct channel *items;
};

/* For the caller to free. */
struct marks marks_read(const struct view *view, struct channels *channels);
/* Pointers to them, for the caller to free. At one tick, departures come first. */
struct mark **marks_by_time(const struct marks *marks);

/* After the last rank is read, number the links, and return the highest. Then link each rank. */
uint32_t channels_end(struct channels *channels);
void marks_link(const struct marks *marks, const struct channels *channels);
void channels_clear(struct channels *channels);

#endif
