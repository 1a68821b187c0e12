/* The program's calls about signals. Each is made for real, so that it checks and means just what
 * it would without us, and we then step back in front of the result. */
#include "runtime/crash/dispositions.h"
#include "runtime/core/next.h"
#include "runtime/sampler/stacks.h"

#include <errno.h>
#include <unistd.h>

DECLARE_NEXT(sigaction)
DECLARE_NEXT(signal)
DECLARE_NEXT(__sysv_signal)
DECLARE_NEXT(sigprocmask)
DECLARE_NEXT(pthread_sigmask)
DECLARE_NEXT(raise)
DECLARE_NEXT(kill)

/* No tick may reach the program's new handler before ours is back. */
static bool begin_change(int sig, sigset_t *mask)
{
    bool watched = signal_facts(sig)->role && dispositions_are_ours();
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
    bool watched = act && begin_change(sig, &mask);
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
    bool watched = begin_change(sig, &mask);
    struct sigaction old = {.sa_handler = set(sig, handler)};
    dispositions_disguise(sig, &old);
    if (watched)
        end_change(sig, &mask);
    return old.sa_handler;
}

RECORDER_EXPORT sighandler_t signal(int sig, sighandler_t handler)
{
    return set_handler(NEXT(signal), sig, handler);
}

/* What signal() becomes under -std=c11. */
RECORDER_EXPORT sighandler_t __sysv_signal(int sig, sighandler_t handler)
{
    return set_handler(NEXT(__sysv_signal), sig, handler);
}

/* A thread that blocks every signal means those that the program acts on. Were ticks held back,
 * it would go unsampled, and its sigwait or ppoll would be handed one. */
static const sigset_t *spare_ticks(int how, const sigset_t *mask, sigset_t *copy)
{
    if (!mask || how == SIG_UNBLOCK || !recorder_segment || !sigismember(mask, TICK_SIGNAL) ||
        !sigismember(mask, SIGWINCH) || dispositions_get(TICK_SIGNAL).sa_handler != SIG_DFL)
        return mask;
    *copy = *mask;
    sigdelset(copy, TICK_SIGNAL);
    return copy;
}

RECORDER_EXPORT int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    sigset_t copy;
    return NEXT(sigprocmask)(how, spare_ticks(how, set, &copy), oset);
}

RECORDER_EXPORT int pthread_sigmask(int how, const sigset_t *mask, sigset_t *oldmask)
{
    sigset_t copy;
    return NEXT(pthread_sigmask)(how, spare_ticks(how, mask, &copy), oldmask);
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
