/* dispositions.h: standing in front of the program's signal handlers without its noticing.
 * The kernel has our handler, and the program's choice is kept here. Signal-safe. */
#ifndef RANKWISE_RUNTIME_CRASH_DISPOSITIONS_H
#define RANKWISE_RUNTIME_CRASH_DISPOSITIONS_H

#include <signal.h>
#include <stdbool.h>

#pragma GCC visibility push(hidden)

enum signal_role {
    ROLE_NONE,
    ROLE_FAULT,
    ROLE_STOP,  /* asks the rank to end */
    ROLE_OTHER, /* fatal by default; a handler for it is left alone */
    ROLE_TICK,
};

struct signal_facts {
    const char *name;
    enum signal_role role;
};

const struct signal_facts *signal_facts(int signal);

typedef void signal_handler(int signal, siginfo_t *info, void *context);

/* Take over every signal that has a role. */
void dispositions_begin(signal_handler *handler);
/* Give them back, in a forked child. */
void dispositions_end(void);

/* Is our handler in the kernel on behalf of this very process? */
bool dispositions_are_ours(void);

/* The kernel has just been given a new action for SIGNAL: keep that as the program's. */
void dispositions_adopt(int signal);
/* If ACTION, which came from the kernel, is ours, replace it with the program's. */
void dispositions_disguise(int signal, struct sigaction *action);

/* What the program asked for, while the kernel has our handler. */
struct sigaction dispositions_get(int signal);
/* As if the program had asked for SIG_DFL. */
void dispositions_reset(int signal);

/* Have SIGNAL end the process as it would without us, once this thread unblocks it. */
void dispositions_raise_default(int signal);

/* Set this thread's mask, past any wrapper. OLD may be NULL. */
void signals_mask(int how, const sigset_t *mask, sigset_t *old);
/* All but those of a bad access, which memory_guard needs. */
void signals_block(sigset_t *old);

#pragma GCC visibility pop

#endif
