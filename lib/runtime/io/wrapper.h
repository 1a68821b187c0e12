/* wrapper.h: the shapes of the I/O wrappers. */
#ifndef RANKWISE_RUNTIME_IO_WRAPPER_H
#define RANKWISE_RUNTIME_IO_WRAPPER_H

#include "runtime/core/next.h"
#include "runtime/io/files.h"

#define LIST(...) __VA_ARGS__

/* BEGIN gives a struct file_use, and BYTES may use `result`. */
#define TRANSFER(type, name, parameters, arguments, how, begin, bytes)                             \
    WRAP(type, name, LIST parameters)                                                              \
    {                                                                                              \
        struct file_use use = begin;                                                               \
        if (!use.record)                                                                           \
            return WRAPPED(name) arguments;                                                        \
        type result = WRAPPED(name) arguments;                                                     \
        file_moved(use, how, bytes);                                                               \
        return result;                                                                             \
    }

#define TEND(name, parameters, arguments, begin)                                                   \
    WRAP(int, name, LIST parameters)                                                               \
    {                                                                                              \
        struct file_use use = begin;                                                               \
        int result = WRAPPED(name) arguments;                                                      \
        file_tended(use);                                                                          \
        return result;                                                                             \
    }

#define OPEN(type, name, parameters, arguments, path, fd)                                          \
    WRAP(type, name, LIST parameters)                                                              \
    {                                                                                              \
        uint64_t began = clock_ticks();                                                            \
        type result = WRAPPED(name) arguments;                                                     \
        files_opened(fd, path, began);                                                             \
        return result;                                                                             \
    }

#endif
