/* output.h: keeping the end of what the program prints. The wrappers pass each call on unchanged,
 * and then copy its text. All of this keeps errno. */
#ifndef RANKWISE_RUNTIME_OUTPUT_OUTPUT_H
#define RANKWISE_RUNTIME_OUTPUT_OUTPUT_H

#include "runtime/core/recorder.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/uio.h>

#pragma GCC visibility push(hidden)

extern bool output_is_on;

/* The fields of FILE that are read here and in printing.c are fixed by glibc's ABI. */
static inline int stream_descriptor(const FILE *stream)
{
    enum { HAS_DESCRIPTOR = 0x2000 }; /* fileno makes this test too, but sets errno */
    return stream && stream->_flags & HAS_DESCRIPTOR ? stream->_fileno : -1;
}

static inline bool output_is_kept(int fd)
{
    return (fd == 1 || fd == 2) && output_is_on && !recorder_inside;
}

/* For a descriptor that is kept: SIZE bytes were written, or none if that is negative. These
 * are signal-safe. */
void output_add(int fd, const void *data, int64_t size);
void output_add_parts(int fd, const struct iovec *parts, int64_t size);
void output_add_byte(int fd, int byte);
void output_note_unflushed(uint32_t bytes);

/* A call of printf's kind in progress. */
struct printing {
    const FILE *stream; /* NULL for dprintf */
    const char *from;
    int errno_before;
};

struct printing printing_begin(const FILE *stream);
/* It printed SIZE bytes. MORE is a copy of the arguments that has not been used. */
void printing_end(const struct printing *printing, int fd, int size, const char *format,
                  va_list more);

/* The body of a wrapper of vprintf's kind, which has `format` and `more`. It sets `result`. */
#define PRINT_AND_KEEP(stream, fd, call)                                                           \
    do {                                                                                           \
        va_list copy;                                                                              \
        va_copy(copy, more);                                                                       \
        struct printing printing = printing_begin(stream);                                         \
        result = call;                                                                             \
        printing_end(&printing, fd, result, format, copy);                                         \
        va_end(copy);                                                                              \
    } while (0)

#pragma GCC visibility pop

#endif
