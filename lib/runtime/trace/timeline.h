/* timeline.h: single events, for the trace and for tools that follow zones as they happen.
 * Call these only where `self->timeline` is set. They keep errno. */
#ifndef RANKWISE_RUNTIME_TRACE_TIMELINE_H
#define RANKWISE_RUNTIME_TRACE_TIMELINE_H

#include "runtime/core/recorder.h"

#pragma GCC visibility push(hidden)

void timeline_zone(struct recorder_thread *self, const struct zone_record *zone, uint64_t now);
/* SITE is a code address. */
void timeline_call(struct recorder_thread *self, uint16_t call, uint64_t site, uint64_t now);
/* End the innermost zone or call. */
void timeline_end(struct recorder_thread *self, uint64_t now);

/* What the open call did, in this order, before timeline_end. PEER is the real world rank, TAG the
 * real tag, COMM the identity, and NOW the call's end. A message counts as sent when the call
 * began. */
void timeline_sent(struct recorder_thread *self, int32_t peer, int32_t tag, uint64_t comm,
                   uint64_t bytes);
void timeline_received(struct recorder_thread *self, int32_t peer, int32_t tag, uint64_t comm,
                       uint64_t bytes, uint64_t now);
/* It was a collective. Here COMM is as in EVENT_COLLECTIVE. */
void timeline_collective(struct recorder_thread *self, uint64_t comm, uint64_t sequence,
                         uint64_t now);

/* Enter (EVENT_REGION) or leave (EVENT_REGION_END) a region. */
void timeline_region(struct recorder_thread *self, enum event_kind kind,
                     const struct region_record *region, uint64_t now);

#pragma GCC visibility pop

#endif
