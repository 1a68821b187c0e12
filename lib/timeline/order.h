/* order.h: what must have happened before what. Private to the module. */
#ifndef RANKWISE_TIMELINE_ORDER_H
#define RANKWISE_TIMELINE_ORDER_H

#include "format/view.h"

/* One end of a message, or a rank's entry to or exit from a meeting. The marks of one message or
 * meeting share a link: none of its arrivals comes before any of its departures. */
struct mark {
    uint64_t ticks;
    size_t link; /* from 1; 0 while it has no counterpart */
    struct {
        uint64_t label; /* the tag, or the meeting's sequence */
        uint32_t comm;
        int32_t from, to; /* both -1 for a meeting */
    } channel;
    int32_t rank;
    bool arrival;
};

struct marks {
    struct mark *items;
    size_t count;
};

/* Append VIEW's marks: its messages in the order of their events, and then its meetings. */
void marks_add(struct marks *marks, const struct view *view);

/* Set every mark's link, and return the highest. */
size_t marks_link(struct marks *marks);

#endif
