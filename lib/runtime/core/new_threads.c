/* Seeing each thread start, so that it is recorded from its first line.
 * The new thread calls no allocator here: glibc would reserve a heap of 64 MiB for it. */
#include "runtime/core/core.h"

#include "runtime/core/next.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

DECLARE_NEXT(pthread_create)
DECLARE_NEXT(thrd_create)

enum launch_state { LAUNCH_FREE, LAUNCH_TAKEN, LAUNCH_AWAITED, LAUNCH_READY };

/* What a new thread is told by the one that starts it. */
struct launch {
    union {
        void *(*posix)(void *);
        thrd_start_t c11;
    } run;
    void *argument;
    struct range stack;
    bool helper;
    uint32_t state;
};

/* Each is taken only until its thread has begun. */
static struct launch launches[4096];

/* NULL if the thread is to start by itself. */
static struct launch *prepare(void *argument)
{
    /* A library's constructor may start threads before ours has run. */
    if (recorder_inside || !recorder_start(START_ON_LOADING))
        return NULL;
    /* So may a child of fork, before it has stopped recording: ThreadSanitizer's does. */
    if (!recorder_is_this_process())
        return NULL;
    for (size_t i = 0; i < sizeof launches / sizeof *launches; i++) {
        struct launch *launch = &launches[i];
        if (__atomic_compare_exchange_n(&launch->state, &(uint32_t){LAUNCH_FREE}, LAUNCH_TAKEN,
                                        false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            launch->argument = argument;
            launch->helper = recorder_library_depth || recorder_in_helper;
            return launch;
        }
    }
    return NULL;
}

/* THREAD is NULL if it could not be started. */
static void finish(struct launch *launch, const pthread_t *thread)
{
    int saved = errno;
    if (thread)
        launch->stack = core_stack_of(*thread);
    if (__atomic_exchange_n(&launch->state, thread ? LAUNCH_READY : LAUNCH_FREE,
                            __ATOMIC_RELEASE) == LAUNCH_AWAITED)
        syscall(SYS_futex, &launch->state, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
    errno = saved;
}

static struct launch arrive(struct launch *given)
{
    int saved = errno;
    __atomic_compare_exchange_n(&given->state, &(uint32_t){LAUNCH_TAKEN}, LAUNCH_AWAITED, false,
                                __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    while (__atomic_load_n(&given->state, __ATOMIC_ACQUIRE) != LAUNCH_READY)
        syscall(SYS_futex, &given->state, FUTEX_WAIT_PRIVATE, LAUNCH_AWAITED, NULL, NULL, 0);
    struct launch launch = *given;
    __atomic_store_n(&given->state, LAUNCH_FREE, __ATOMIC_RELEASE);
    recorder_in_helper = launch.helper;
    core_attach_thread(&launch.stack);
    errno = saved;
    return launch;
}

static void *run_posix(void *given)
{
    struct launch launch = arrive(given);
    return launch.run.posix(launch.argument);
}

static int run_c11(void *given)
{
    struct launch launch = arrive(given);
    return launch.run.c11(launch.argument);
}

RECORDER_EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attr,
                                   void *(*routine)(void *), void *arg)
{
    struct launch *launch = prepare(arg);
    if (!launch)
        return NEXT(pthread_create)(thread, attr, routine, arg);
    launch->run.posix = routine;
    int error = NEXT(pthread_create)(thread, attr, run_posix, launch);
    finish(launch, error ? NULL : thread);
    return error;
}

RECORDER_EXPORT int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    struct launch *launch = prepare(arg);
    if (!launch)
        return NEXT(thrd_create)(thr, func, arg);
    launch->run.c11 = func;
    int result = NEXT(thrd_create)(thr, run_c11, launch);
    finish(launch, result == thrd_success ? thr : NULL);
    return result;
}
