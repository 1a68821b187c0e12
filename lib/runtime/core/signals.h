/* signals.h: the runtime's own use of signal masks, past any wrapper. Signal-safe. */
#ifndef RANKWISE_RUNTIME_CORE_SIGNALS_H
#define RANKWISE_RUNTIME_CORE_SIGNALS_H

#include <signal.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

#define SIGNAL_BIT(signal) (1UL << ((signal)-1))
/* Those of a bad access stay open, since memory_guard needs them. */
#define SIGNALS_BUT_FAULTS (~(SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS)))

/* Set this thread's mask. OLD may be NULL. */
void signals_mask(int how, const sigset_t *mask, sigset_t *old);

/* Both stand for SIGNALS_BUT_FAULTS, which includes glibc's own signals. Take none of libc's locks
 * with those blocked: a thread that holds one may be waiting for us to answer such a signal. */
void signals_fill(sigset_t *mask);
void signals_block(sigset_t *old);

/* Write all of BYTES, with no SIGPIPE, SIGXFSZ or cancellation. Returns -1 with errno on failure.
 */
int signals_write(int fd, const void *bytes, size_t size);

#pragma GCC visibility pop

#endif
