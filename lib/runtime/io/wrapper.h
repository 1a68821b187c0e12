/* wrapper.h: the shapes of the I/O wrappers. Each passes on to the next library's function, so that
 * another preloaded tool still sees the call. */
#ifndef RANKWISE_RUNTIME_IO_WRAPPER_H
#define RANKWISE_RUNTIME_IO_WRAPPER_H

#include "runtime/core/symbol.h"
#include "runtime/io/files.h"

#pragma GCC visibility push(hidden)

struct hidden_function {
    const char *name;
    void *address;
};

/* All are found on loading, as a signal handler must not enter the loader. This serves a call from
 * a constructor that ran before ours. */
void *hidden_find(struct hidden_function *function);

#define NEXT(name)                                                                                 \
    ((__typeof__(our_##name) *)(LIKELY(next_##name.address) ? next_##name.address                  \
                                                            : hidden_find(&next_##name)))

/* Begins a wrapper that can call NEXT(name). */
#define WRAP(type, name, ...)                                                                      \
    static struct hidden_function next_##name                                                      \
        __attribute__((used, section("hidden_functions"))) = {#name, NULL};                        \
    SYMBOL(type, name, __VA_ARGS__)

#define LIST(...) __VA_ARGS__

/* BEGIN gives a struct file_use, and BYTES may use `result`. */
#define TRANSFER(type, name, parameters, arguments, how, begin, bytes)                             \
    WRAP(type, name, LIST parameters)                                                              \
    {                                                                                              \
        struct file_use use = begin;                                                               \
        if (!use.record)                                                                           \
            return NEXT(name) arguments;                                                           \
        type result = NEXT(name) arguments;                                                        \
        file_moved(use, how, bytes);                                                               \
        return result;                                                                             \
    }

#define TEND(name, parameters, arguments, begin)                                                   \
    WRAP(int, name, LIST parameters)                                                               \
    {                                                                                              \
        struct file_use use = begin;                                                               \
        int result = NEXT(name) arguments;                                                         \
        file_tended(use);                                                                          \
        return result;                                                                             \
    }

#define OPEN(type, name, parameters, arguments, path, fd)                                          \
    WRAP(type, name, LIST parameters)                                                              \
    {                                                                                              \
        uint64_t began = clock_ticks();                                                            \
        type result = NEXT(name) arguments;                                                        \
        files_opened(fd, path, began);                                                             \
        return result;                                                                             \
    }

#pragma GCC visibility pop

#endif
