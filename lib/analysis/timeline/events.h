/* events.h: a rank's timeline, one event at a time. */
#ifndef RANKWISE_ANALYSIS_TIMELINE_EVENTS_H
#define RANKWISE_ANALYSIS_TIMELINE_EVENTS_H

#include "rundir/records/view.h"

struct event {
    enum event_kind kind;
    uint32_t thread;                /* an id in the view */
    uint64_t ticks, previous_ticks; /* the latter of the thread's event before this one */
    union {
        uint64_t operands[EVENT_MOST_OPERANDS];
        uint64_t id; /* of a zone or region */
        struct {
            uint64_t id, module, offset;
        } call;
        struct {
            uint64_t peer, tag, comm, bytes;
        } message;
        struct {
            uint64_t comm, sequence;
        } meeting;
    };
};

/* Start from {.view = view}. */
struct event_reader {
    const struct view *view;
    uint32_t record, offset;
    uint64_t ticks;
};

/* False after the last event. Each thread's come in order; damaged ones are passed over. */
bool event_next(struct event_reader *reader, struct event *event);

#endif
