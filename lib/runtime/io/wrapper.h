/* wrapper.h: the shapes of the I/O wrappers. */
#ifndef RANKWISE_RUNTIME_IO_WRAPPER_H
#define RANKWISE_RUNTIME_IO_WRAPPER_H

#include "rundir/folder/out.h"
#include "runtime/core/next.h"
#include "runtime/io/files.h"
#include "runtime/output/output.h"

#include <fcntl.h>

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

/* The same for a write. If it is to the descriptor FD of standard output or error, KEEP is run. */
#define TRANSFER_OUT(type, name, parameters, arguments, how, begin, bytes, fd, keep)               \
    WRAP(type, name, LIST parameters)                                                              \
    {                                                                                              \
        struct file_use use = begin;                                                               \
        int kept_fd = fd;                                                                          \
        bool is_kept = output_is_kept(kept_fd);                                                    \
        if (!use.record && !is_kept)                                                               \
            return WRAPPED(name) arguments;                                                        \
        type result = WRAPPED(name) arguments;                                                     \
        file_moved(use, how, bytes);                                                               \
        if (is_kept)                                                                               \
            keep;                                                                                  \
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

/* If CREATES, PATH is relative to the descriptor AT, and may be a name that we have taken. */
#define OPEN(type, name, parameters, arguments, path, fd, creates, at)                             \
    WRAP(type, name, LIST parameters)                                                              \
    {                                                                                              \
        if (creates)                                                                               \
            out_give_way(at, path);                                                                \
        uint64_t began = clock_ticks();                                                            \
        type result = WRAPPED(name) arguments;                                                     \
        files_opened(fd, path, began);                                                             \
        return result;                                                                             \
    }

#endif
