/* sampling.h: charging each thread's time to the call tree. Signal-safe; errno is not kept. */
#ifndef RANKWISE_RUNTIME_SAMPLER_SAMPLING_H
#define RANKWISE_RUNTIME_SAMPLER_SAMPLING_H

#include "runtime/sampler/stacks.h"

#pragma GCC visibility push(hidden)

/* NULL while the rank is not sampled. Ticks then only keep the `stack` table. */
extern struct sampling_record *sampling;

/* How each thread starts. Both times are of its CPU clock, and 0 while the rank is not sampled. */
extern struct sampling_pace {
    int64_t period_ns; /* between samples, as the kernel can give them */
    int64_t timer_ns;
    bool eases; /* as the thread's samples mount up */
} sampling_pace;

/* This thread's timer has interrupted it at CONTEXT. */
void sampling_tick(const ucontext_t *context);

/* This thread's MPI call, which it will not make again, is about to return. Its waits are charged
 * to it now, whether or not the watcher caught it there. This keeps errno. */
void sampling_close_call(void);

/* The rest need watched_claim. The thread itself begins and settles, and the watcher looks. */
void sampling_begin(struct sampler_thread *watched, int32_t tid);
bool sampling_look(struct sampler_thread *watched); /* true if the next look should come soon */
void sampling_settle(struct sampler_thread *watched);

#pragma GCC visibility pop

#endif
