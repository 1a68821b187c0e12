/* next.h: standing in front of a libc function. A wrapper passes on to the next library's, so that
 * another preloaded tool still sees the call. */
#ifndef RANKWISE_RUNTIME_NEXT_H
#define RANKWISE_RUNTIME_NEXT_H

#include "runtime/core/symbol.h"

#pragma GCC visibility push(hidden)

struct next_function {
    const char *name;
    void *address;
};

/* All are found on loading, as a signal handler must not enter the loader. This serves a call from
 * a constructor that ran before ours. */
void *next_find(struct next_function *function);

#define DECLARE_NEXT(name)                                                                         \
    static struct next_function next_##name                                                        \
        __attribute__((used, section("next_functions"))) = {#name, NULL};

#define NEXT_LIKE(prototype, name)                                                                 \
    ((__typeof__(prototype) *)(LIKELY(next_##name.address) ? next_##name.address                   \
                                                           : next_find(&next_##name)))

/* For a wrapper that has the prototype in libc's header. */
#define NEXT(name) NEXT_LIKE(name, name)

/* Begins a wrapper with a prototype of its own, which can call WRAPPED(name). */
#define WRAP(type, name, ...) DECLARE_NEXT(name) SYMBOL(type, name, __VA_ARGS__)
#define WRAPPED(name) NEXT_LIKE(our_##name, name)

#pragma GCC visibility pop

#endif
