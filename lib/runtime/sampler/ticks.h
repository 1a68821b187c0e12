/* ticks.h: the signal that interrupts a running thread to take a sample. */
#ifndef RANKWISE_RUNTIME_SAMPLER_TICKS_H
#define RANKWISE_RUNTIME_SAMPLER_TICKS_H

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#pragma GCC visibility push(hidden)

/* Make a kernel timer on CLOCK for this thread, whose id is TID. It is not set yet. */
bool ticks_create_timer(clockid_t clock, int32_t tid, int32_t *timer);

#pragma GCC visibility pop

#endif
