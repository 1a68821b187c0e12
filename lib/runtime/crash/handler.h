/* handler.h: the one handler that stands in for the program's. Signal-safe.
 *
 * A program with its own handler may recover, so as a rule nothing is written when the signal
 * arrives. The cause is kept while that handler runs, and is written if the process ends or sticks
 * in it. */
#ifndef RANKWISE_RUNTIME_CRASH_HANDLER_H
#define RANKWISE_RUNTIME_CRASH_HANDLER_H

#include "runtime/crash/cause.h"

#pragma GCC visibility push(hidden)

struct crash_thread {
    stack_t our_stack;
    stack_t their_stack; /* the alternate stack that the program believes it has */

    /* While the program's handler runs. A longjmp out of it leaves these behind. */
    const uint32_t *canary; /* in our frame under that handler; NULL if there is none */
    struct range inside;    /* stack pointers that belong to it */
    int64_t entered_ns;
    struct cause handled;
};

void handler_on_signal(int signal, siginfo_t *info, void *context);

/* The process is failing from here. Write CAUSE, which may be NULL, unless this thread is in the
 * program's handler for a signal: that came first, and is written instead. */
void handler_report(const struct cause *cause);

/* If another thread is reporting a fatal signal, wait for that to end the process. */
void handler_await_death(void);

/* From the watcher: report a fault whose handler has stuck, and end a hopeless one. */
void handler_check_stuck(const struct sampler_thread *watched);

#pragma GCC visibility pop

#endif
