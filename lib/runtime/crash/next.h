/* next.h: reaching the libc functions that the runtime stands in front of. */
#ifndef RANKWISE_RUNTIME_CRASH_NEXT_H
#define RANKWISE_RUNTIME_CRASH_NEXT_H

#include "runtime/core/recorder.h"

#include <dlfcn.h>

static inline void *next_find(void **found, const char *name)
{
    void *function = __atomic_load_n(found, __ATOMIC_RELAXED);
    if (UNLIKELY(!function))
        __atomic_store_n(found, function = dlsym(RTLD_NEXT, name), __ATOMIC_RELAXED);
    return function;
}

/* Each is looked up on loading, since a signal handler must not, or at an even earlier call. */
#define DECLARE_NEXT(function)                                                                     \
    static void *next_##function;                                                                  \
    __attribute__((constructor)) static void find_##function(void)                                 \
    {                                                                                              \
        next_find(&next_##function, #function);                                                    \
    }

#define NEXT(function) ((__typeof__(function) *)next_find(&next_##function, #function))

#endif
