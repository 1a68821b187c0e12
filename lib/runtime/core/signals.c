#include "runtime/core/signals.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

void signals_mask(int how, const sigset_t *mask, sigset_t *old)
{
    syscall(SYS_rt_sigprocmask, how, mask, old, sizeof(uint64_t));
}

void signals_fill(sigset_t *mask)
{
    *mask = (sigset_t){{SIGNALS_BUT_FAULTS}};
}

void signals_block(sigset_t *old)
{
    sigset_t mask;
    signals_fill(&mask);
    signals_mask(SIG_BLOCK, &mask, old);
}

int signals_write(int fd, const void *bytes, size_t size)
{
    uint64_t raised = SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ), mask, pending;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &raised, &mask, sizeof mask);
    syscall(SYS_rt_sigpending, &pending, sizeof pending);
    int cause = 0;
    for (const char *next = bytes, *end = next + size; next < end && !cause;) {
        long wrote = syscall(SYS_write, fd, next, end - next);
        if (wrote >= 0)
            next += wrote;
        else if (errno != EINTR)
            cause = errno;
    }
    raised &= ~pending; /* one that was pending before is the program's */
    if (cause == EPIPE || cause == EFBIG)
        syscall(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof mask);
    errno = cause;
    return cause ? -1 : 0;
}
