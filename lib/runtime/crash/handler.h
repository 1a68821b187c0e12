/* handler.h: the one handler that stands in for the program's. Signal-safe.
 *
 * A program with its own handler may recover, so as a rule nothing is written when the signal
 * arrives. The cause is kept while that handler runs, and is written if the process ends or sticks
 * in it. */
#ifndef RANKWISE_RUNTIME_CRASH_HANDLER_H
#define RANKWISE_RUNTIME_CRASH_HANDLER_H

#include "runtime/crash/cause.h"

#pragma GCC visibility push(hidden)

void handler_on_signal(int signal, siginfo_t *info, void *context);

/* The process is failing from here. Write CAUSE, which may be NULL, unless this thread is in the
 * program's handler for a signal: that came first, and is written instead. */
void handler_report(const struct cause *cause);

/* If another thread is reporting a fatal signal, wait for that to end the process. */
void handler_await_death(void);

#pragma GCC visibility pop

#endif
