/* site.h: the line of Python under a call that the program makes. */
#ifndef RANKWISE_RUNTIME_PYTHON_SITE_H
#define RANKWISE_RUNTIME_PYTHON_SITE_H

#include "runtime/python/interpreter.h"

#pragma GCC visibility push(hidden)

static inline bool python_is_present(void)
{
    return interpreter.is_read;
}

/* One code address for the call at NATIVE and the user's line of Python that led to it, or NATIVE
 * if there is no such line. It takes a few nanoseconds, and keeps errno. Call it only if Python is
 * present, and not from a signal handler. */
uint64_t python_site(uint64_t native);

/* The NATIVE of such a SITE; any other stands as it is. Signal-safe. */
uint64_t python_native_site(uint64_t site);

#pragma GCC visibility pop

#endif
