/* The program's calls about signals. Each is made for real, so that it checks and means just what
 * it would without us, and we then step back in front of the result. */
#include "runtime/core/next.h"
#include "runtime/core/signals.h"
#include "runtime/crash/dispositions.h"
#include "runtime/sampler/stacks.h"

#include <errno.h>
#include <unistd.h>

DECLARE_NEXT(sigaction)
DECLARE_NEXT(raise)
DECLARE_NEXT(kill)

/* No signal may reach the program's new handler before ours is back. */
static bool begin_change(int sig, int flags, sigset_t *mask)
{
    bool watched = dispositions_concern(sig, flags) && dispositions_are_ours();
    if (watched)
        signals_block(mask);
    return watched;
}

static void end_change(int sig, const sigset_t *mask)
{
    int saved = errno;
    dispositions_adopt(sig);
    signals_mask(SIG_SETMASK, mask, NULL);
    errno = saved;
}

RECORDER_EXPORT int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    sigset_t mask;
    bool watched = act && begin_change(sig, act->sa_flags, &mask);
    int result = NEXT(sigaction)(sig, act, oact);
    if (result == 0 && oact)
        dispositions_disguise(sig, oact);
    if (watched)
        end_change(sig, &mask);
    return result;
}

static sighandler_t set_handler(__typeof__(signal) *set, int sig, sighandler_t handler)
{
    sigset_t mask;
    bool watched = begin_change(sig, 0, &mask);
    struct sigaction old = {.sa_handler = set(sig, handler)};
    dispositions_disguise(sig, &old);
    if (watched)
        end_change(sig, &mask);
    return old.sa_handler;
}

#define SET_HANDLER(name)                                                                          \
    WRAP(sighandler_t, name, int sig, sighandler_t handler)                                        \
    {                                                                                              \
        return set_handler(WRAPPED(name), sig, handler);                                           \
    }

SET_HANDLER(signal)
SET_HANDLER(bsd_signal)
SET_HANDLER(sysv_signal)
SET_HANDLER(__sysv_signal) /* what signal() becomes under -std=c11 */

/* It reads and changes the mask too, so nothing can be blocked around it. */
WRAP(sighandler_t, sigset, int sig, sighandler_t handler)
{
    struct sigaction old = {.sa_handler = WRAPPED(sigset)(sig, handler)};
    if (old.sa_handler == SIG_ERR)
        return SIG_ERR;
    dispositions_disguise(sig, &old);
    if (dispositions_are_ours())
        dispositions_adopt(sig);
    return old.sa_handler;
}

/* No handler sees a SIGKILL, but one that the rank sends itself has a place. */
RECORDER_EXPORT int raise(int sig)
{
    if (sig == SIGKILL && dispositions_are_ours())
        stacks_take_own(NULL, STACK_EXITED);
    return NEXT(raise)(sig);
}

RECORDER_EXPORT int kill(pid_t pid, int sig)
{
    if (sig == SIGKILL && pid == getpid() && dispositions_are_ours())
        stacks_take_own(NULL, STACK_EXITED);
    return NEXT(kill)(pid, sig);
}

/* Since glibc 2.41, abort() ends the process past every handler if SIGABRT is blocked, as it is
 * where a handler has restored the default and aborts again. */
__attribute__((noinline)) static void let_abort_through(void)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, SIGABRT);
    if (dispositions_are_ours() && dispositions_get(SIGABRT).sa_handler == SIG_DFL)
        signals_mask(SIG_UNBLOCK, &only, NULL);
}

/* With no locals it ends in a jump, and so leaves no frame of ours for a debugger to show. */
WRAP(void, abort, void)
{
    let_abort_through();
    WRAPPED(abort)();
}
