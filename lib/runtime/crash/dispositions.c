#include "runtime/crash/dispositions.h"

#include "runtime/core/signals.h"

#include <sys/syscall.h>
#include <unistd.h>

/* glibc's own, whoever wraps sigaction. */
int __sigaction(int signal, const struct sigaction *action, struct sigaction *old);

enum { SIGNALS = NSIG, VERSIONS = 4 };

#define FACTS(signal, role) [signal] = {#signal, role}
static const struct signal_facts facts[SIGNALS] = {
    FACTS(SIGSEGV, ROLE_FAULT), FACTS(SIGBUS, ROLE_FAULT),  FACTS(SIGILL, ROLE_FAULT),
    FACTS(SIGFPE, ROLE_FAULT),  FACTS(SIGABRT, ROLE_FAULT), FACTS(SIGTRAP, ROLE_FAULT),
    FACTS(SIGSYS, ROLE_FAULT),  FACTS(SIGINT, ROLE_STOP),   FACTS(SIGTERM, ROLE_STOP),
    FACTS(SIGHUP, ROLE_STOP),   FACTS(SIGQUIT, ROLE_STOP),  FACTS(SIGXCPU, ROLE_STOP),
    FACTS(SIGPIPE, ROLE_OTHER), FACTS(SIGALRM, ROLE_OTHER), FACTS(SIGUSR1, ROLE_OTHER),
    FACTS(SIGUSR2, ROLE_OTHER), FACTS(SIGXFSZ, ROLE_OTHER),
};

/* A new action goes into another slot, so a handler never reads half of one. */
static struct {
    struct sigaction versions[VERSIONS];
    unsigned started, current;
} programs[SIGNALS];

static signal_handler *our_handler;
static pid_t owner;
static bool catching;

const struct signal_facts *signal_facts(int signal)
{
    return &facts[signal > 0 && signal < SIGNALS ? signal : 0];
}

static enum signal_role role_of(int signal)
{
    return catching ? signal_facts(signal)->role : ROLE_NONE;
}

bool dispositions_concern(int signal, int flags)
{
    return role_of(signal) || (flags & SA_ONSTACK && signal > 0 && signal < SIGNALS);
}

bool dispositions_only_relay(int signal, const struct sigaction *theirs)
{
    return role_of(signal) == ROLE_NONE || (role_of(signal) == ROLE_OTHER && is_handler(theirs));
}

bool dispositions_are_ours(void)
{
    return owner && owner == getpid(); /* a child of vfork shares our memory */
}

struct sigaction dispositions_get(int signal)
{
    return programs[signal].versions[__atomic_load_n(&programs[signal].current, __ATOMIC_ACQUIRE)];
}

static void stand_in_for(int signal, const struct sigaction *theirs)
{
    unsigned slot = __atomic_add_fetch(&programs[signal].started, 1, __ATOMIC_RELAXED) % VERSIONS;
    programs[signal].versions[slot] = *theirs;
    __atomic_store_n(&programs[signal].current, slot, __ATOMIC_RELEASE);

    struct sigaction ours = *theirs;
    if (!dispositions_only_relay(signal, theirs)) {
        ours.sa_flags = is_handler(theirs) ? theirs->sa_flags & SA_RESTART : SA_RESTART;
        ours.sa_flags |= signal == SIGSEGV || signal == SIGBUS ? SA_NODEFER : 0;
        signals_fill(&ours.sa_mask);
    }
    ours.sa_sigaction = our_handler;
    ours.sa_flags |= SA_SIGINFO | SA_ONSTACK;
    __sigaction(signal, &ours, NULL);
}

void dispositions_adopt(int signal)
{
    struct sigaction theirs;
    /* An ignored signal has to stay so, since the programs that this one runs inherit that. */
    if (__sigaction(signal, NULL, &theirs) < 0 || theirs.sa_handler == SIG_IGN ||
        theirs.sa_sigaction == our_handler)
        return;
    if (!dispositions_only_relay(signal, &theirs) ||
        (is_handler(&theirs) && theirs.sa_flags & SA_ONSTACK))
        stand_in_for(signal, &theirs);
}

void dispositions_disguise(int signal, struct sigaction *action)
{
    if (our_handler && action->sa_sigaction == our_handler)
        *action = dispositions_get(signal);
}

void dispositions_reset(int signal)
{
    struct sigaction theirs = dispositions_get(signal);
    theirs.sa_handler = SIG_DFL;
    if (dispositions_are_ours())
        stand_in_for(signal, &theirs);
    else
        __sigaction(signal, &theirs, NULL);
}

void dispositions_raise_default(int signal)
{
    __sigaction(signal, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    syscall(SYS_tgkill, getpid(), syscall(SYS_gettid), signal);
}

void dispositions_begin(signal_handler *handler, bool catch_all)
{
    our_handler = handler;
    catching = catch_all;
    owner = getpid();
    for (int signal = 1; signal < SIGNALS; signal++)
        dispositions_adopt(signal);
}

void dispositions_end(void)
{
    owner = 0;
    for (int signal = 1; signal < SIGNALS; signal++) {
        struct sigaction action;
        if (programs[signal].started && __sigaction(signal, NULL, &action) == 0 &&
            action.sa_sigaction == our_handler) {
            action = dispositions_get(signal);
            __sigaction(signal, &action, NULL);
        }
    }
}
