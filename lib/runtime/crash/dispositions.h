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
    ROLE_OTHER, /* fatal by default; a handler for it is only relayed to */
};

struct signal_facts {
    const char *name;
    enum signal_role role;
};

const struct signal_facts *signal_facts(int signal);

typedef void signal_handler(int signal, siginfo_t *info, void *context);

static inline bool is_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* Put HANDLER in front of each of the program's that asks for an alternate stack, since it would
 * get ours. With CATCH_ALL, also take over every signal that has a role. */
void dispositions_begin(signal_handler *handler, bool catch_all);
/* Might we stand in front of SIGNAL, once it is given an action with these FLAGS? */
bool dispositions_concern(int signal, int flags);
/* The kernel applies the mask and flags of THEIRS, and all that is left is to call it. */
bool dispositions_only_relay(int signal, const struct sigaction *theirs);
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

#pragma GCC visibility pop

#endif
