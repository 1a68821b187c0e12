/* Seeing each thread start, so that it has a timer and an alternate stack from its first line. */
#include "runtime/core/next.h"
#include "runtime/crash/traps.h"

#include <pthread.h>
#include <stdlib.h>
#include <threads.h>

DECLARE_NEXT(pthread_create)
DECLARE_NEXT(thrd_create)

struct launch {
    union {
        void *(*posix)(void *);
        thrd_start_t c11;
    } run;
    void *argument;
    bool helper;
};

/* NULL if the thread is to start by itself. */
static struct launch *prepare(void *argument)
{
    /* A library's constructor may start threads before ours has run. */
    if (recorder_inside || !recorder_start(START_ON_LOADING))
        return NULL;
    struct launch *launch = calloc(1, sizeof *launch);
    if (launch)
        *launch =
            (struct launch){.argument = argument, .helper = traps_library_depth || traps_in_helper};
    return launch;
}

static struct launch arrive(struct launch *given)
{
    struct launch launch = *given;
    free(given);
    traps_in_helper = launch.helper;
    recorder_thread();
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
    if (error)
        free(launch);
    return error;
}

RECORDER_EXPORT int thrd_create(thrd_t *thr, thrd_start_t func, void *arg)
{
    struct launch *launch = prepare(arg);
    if (!launch)
        return NEXT(thrd_create)(thr, func, arg);
    launch->run.c11 = func;
    int result = NEXT(thrd_create)(thr, run_c11, launch);
    if (result != thrd_success)
        free(launch);
    return result;
}
