/* history.h: memory over time. Signal-safe, and only for the thread that is looking (look.c).
 *
 * A point is added as time passes, and also whenever the heap has grown by a step, so a leak is
 * drawn in the same detail however long start-up took, and however rarely the watcher ran. */
#ifndef RANKWISE_RUNTIME_HEAP_HISTORY_H
#define RANKWISE_RUNTIME_HEAP_HISTORY_H

#include "runtime/heap/sites.h"

#pragma GCC visibility push(hidden)

/* Once sites_peak_sum has reached this, a point is due. Any thread may read it. */
extern uint64_t history_next_sum;

/* Move the history's clock on to NOW_NS. Returns whether a point is due by the time alone. */
bool history_advance(const struct heap_record *total, int64_t now_ns);
/* The main thread has waited this long for a core, in all. */
void history_note_queueing(int64_t queued_ns);
void history_add_point(struct heap_record *total);

#pragma GCC visibility pop

#endif
