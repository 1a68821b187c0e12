/* The program's calls about signals. Each is made for real, so that it checks and means just what
 * it would without us, and we then step back in front of the result. */
#include "runtime/crash/next.h"
#include "runtime/sigsafe/dispositions.h"
#include "runtime/sigsafe/stacks.h"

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
static bool begin_change(int number, sigset_t *mask)
{
    bool watched = signal_facts(number)->role && dispositions_are_ours();
    if (watched)
        signals_block(mask);
    return watched;
}

static void end_change(int number, const sigset_t *mask)
{
    int saved = errno;
    dispositions_adopt(number);
    signals_mask(SIG_SETMASK, mask, NULL);
    errno = saved;
}

RECORDER_EXPORT int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    sigset_t mask;
    bool watched = action && begin_change(number, &mask);
    int result = NEXT(sigaction)(number, action, old);
    if (result == 0 && old)
        dispositions_disguise(number, old);
    if (watched)
        end_change(number, &mask);
    return result;
}

static sighandler_t set_handler(__typeof__(signal) *set, int number, sighandler_t handler)
{
    sigset_t mask;
    bool watched = begin_change(number, &mask);
    struct sigaction old = {.sa_handler = set(number, handler)};
    dispositions_disguise(number, &old);
    if (watched)
        end_change(number, &mask);
    return old.sa_handler;
}

RECORDER_EXPORT sighandler_t signal(int number, sighandler_t handler)
{
    return set_handler(NEXT(signal), number, handler);
}

/* What signal() becomes under -std=c11. */
RECORDER_EXPORT sighandler_t __sysv_signal(int number, sighandler_t handler)
{
    return set_handler(NEXT(__sysv_signal), number, handler);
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

RECORDER_EXPORT int sigprocmask(int how, const sigset_t *mask, sigset_t *old)
{
    sigset_t copy;
    return NEXT(sigprocmask)(how, spare_ticks(how, mask, &copy), old);
}

RECORDER_EXPORT int pthread_sigmask(int how, const sigset_t *mask, sigset_t *old)
{
    sigset_t copy;
    return NEXT(pthread_sigmask)(how, spare_ticks(how, mask, &copy), old);
}

/* No handler sees a SIGKILL, but one that the rank sends itself has a place. */
RECORDER_EXPORT int raise(int number)
{
    if (number == SIGKILL && dispositions_are_ours())
        stacks_take_own(NULL, STACK_EXITED);
    return NEXT(raise)(number);
}

RECORDER_EXPORT int kill(pid_t pid, int number)
{
    if (number == SIGKILL && pid == getpid() && dispositions_are_ours())
        stacks_take_own(NULL, STACK_EXITED);
    return NEXT(kill)(pid, number);
}
