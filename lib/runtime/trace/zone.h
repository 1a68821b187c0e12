/* zone.h: what the files on zones share. */
#ifndef RANKWISE_RUNTIME_TRACE_ZONE_H
#define RANKWISE_RUNTIME_TRACE_ZONE_H

#include "runtime/core/recorder.h"

#pragma GCC visibility push(default)
#include <rankwise.h>
#pragma GCC visibility pop

#pragma GCC visibility push(hidden)

/* This thread's state, after starting to record if need be. NULL if nothing is recorded. */
struct recorder_thread *zone_thread(void);

/* NAME's number, from 1 to ZONE_NAMES - 1. Names past that many share the last one. */
uint32_t zone_name_number(const char *name);
uint32_t zone_name_text(uint32_t number);

struct rankwise_scope zone_enter(struct recorder_thread *self, uint32_t number);

#pragma GCC visibility pop

#endif
