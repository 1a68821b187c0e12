/* A thread that touches a frozen file system cannot be woken, and its process cannot end. So the
 * work is done by another process, which shares our memory and holds none of our descriptors. It
 * sends no SIGCHLD, and the program's calls to wait pass over it. */
#include "runtime/core/deadline.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/safe_text.h"
#include "runtime/core/signals.h"
#include "runtime/core/valgrind.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    int (*work)(void);
    int error;
    pid_t pid;
    int32_t alive; /* the kernel clears it, and wakes it as a futex, when the process ends */
    _Alignas(16) char stack[128 << 10];
} worker;

void descriptors_leave(void)
{
    enum { CLOSE_RANGE = 436, AFTER_UNSHARING = 2 }; /* the same on both machines; Linux 5.9 */
    if (syscall(CLOSE_RANGE, 0, UINT_MAX, AFTER_UNSHARING) == 0 ||
        syscall(SYS_unshare, CLONE_FILES) < 0)
        return;
    char status[4096];
    safe_read_proc((pid_t)syscall(SYS_gettid), "status", status, sizeof status);
    const char *size = strstr(status, "FDSize:");
    for (int64_t fd = size ? safe_number(size + strlen("FDSize:")) : 1024; fd-- > 0;)
        syscall(SYS_close, fd);
}

static int run_worker(void *unused)
{
    (void)unused;
    descriptors_leave();
    worker.error = worker.work();
    return 0;
}

static bool await_worker(int64_t end_ns)
{
    struct timespec end = {end_ns / 1000000000, end_ns % 1000000000};
    while (__atomic_load_n(&worker.alive, __ATOMIC_ACQUIRE)) {
        if (clock_ns(CLOCK_MONOTONIC) >= end_ns)
            return false;
        syscall(SYS_futex, &worker.alive, FUTEX_WAIT_BITSET, 1, &end, NULL, FUTEX_BITSET_MATCH_ANY);
    }
    if (worker.pid > 0)
        syscall(SYS_wait4, worker.pid, NULL, __WCLONE, NULL);
    worker.pid = 0;
    return true;
}

int deadline_run(int (*work)(void), int64_t timeout_s, enum when_late late)
{
    enum { FLAGS = CLONE_VM | CLONE_FILES | CLONE_UNTRACED | CLONE_CHILD_CLEARTID };
    if (!await_worker(0))
        return ETIMEDOUT;
    sigset_t mask;
    signals_block(&mask); /* the worker shares this thread's variables, errno among them */
    worker.work = work;
    worker.error = EINTR;
    worker.alive = 1;
    worker.pid = valgrind_is_running() ? -1
                                       : clone(run_worker, worker.stack + sizeof worker.stack,
                                               FLAGS, NULL, NULL, NULL, &worker.alive);
    if (worker.pid < 0) {
        worker.alive = 0;
        worker.error = work();
    }
    bool finished = await_worker(clock_ns(CLOCK_MONOTONIC) + timeout_s * 1000000000);
    if (!finished && late == LATE_CANCEL)
        syscall(SYS_kill, worker.pid, SIGKILL);
    signals_mask(SIG_SETMASK, &mask, NULL);
    return finished ? worker.error : ETIMEDOUT;
}
