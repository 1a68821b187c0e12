/* signal_entry.h: where the kernel enters our handler. Signal-safe. */
#ifndef RANKWISE_RUNTIME_CRASH_SIGNAL_ENTRY_H
#define RANKWISE_RUNTIME_CRASH_SIGNAL_ENTRY_H

#include <signal.h>

#pragma GCC visibility push(hidden)

/* Chooses the stack, and goes on to handler_on_signal. */
void signal_entry(int signal, siginfo_t *info, void *context);

#pragma GCC visibility pop

#endif
