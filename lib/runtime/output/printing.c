/* The text of a printf, and the calls that print with no stream among their arguments. Those with
 * one are wrapped in runtime/io. */
#include "runtime/output/output.h"

#include "runtime/core/next.h"

#include <errno.h>
#include <string.h>

struct printing printing_begin(const FILE *stream)
{
    return (struct printing){stream, stream ? stream->_IO_write_ptr : NULL, errno};
}

/* Is the text still in the stream's buffer, where it began? It is if nothing was flushed, or if
 * the one flush was at the end of the line, as on a terminal. */
static bool is_in_buffer(const struct printing *printing, int size)
{
    enum { LINE_BUFFERED = 0x200 };
    const FILE *stream = printing->stream;
    const char *from = printing->from;
    if (!from || from < stream->_IO_buf_base || size > stream->_IO_buf_end - from)
        return false;
    if (stream->_IO_write_ptr == from + size)
        return true;
    return stream->_flags & LINE_BUFFERED && stream->_IO_write_ptr == stream->_IO_write_base &&
           memchr(from, '\n', size) == from + size - 1;
}

/* The call has made a system call, beside which this is cheap. */
__attribute__((noinline, format(printf, 3, 0))) static void
format_again(int errno_before, int fd, const char *format, va_list more)
{
    char text[1024];
    int saved = errno;
    errno = errno_before; /* for %m */
    int size = vsnprintf(text, sizeof text, format, more);
    errno = saved;
    if (size >= (int)sizeof text) {
        size = sizeof text;
        text[size - 1] = '\n';
    }
    output_add(fd, text, size);
}

__attribute__((format(printf, 4, 0))) void printing_end(const struct printing *printing, int fd,
                                                        int size, const char *format, va_list more)
{
    if (size > 0 && is_in_buffer(printing, size))
        output_add(fd, printing->from, size);
    else if (size > 0)
        format_again(printing->errno_before, fd, format, more);
}

WRAP(int, vprintf, const char *format, va_list more)
{
    int fd = stream_descriptor(stdout), result;
    if (!output_is_kept(fd))
        return WRAPPED(vprintf)(format, more);
    PRINT_AND_KEEP(stdout, fd, WRAPPED(vprintf)(format, more));
    return result;
}

WRAP(int, __vprintf_chk, int level, const char *format, va_list more)
{
    int fd = stream_descriptor(stdout), result;
    if (!output_is_kept(fd))
        return WRAPPED(__vprintf_chk)(level, format, more);
    PRINT_AND_KEEP(stdout, fd, WRAPPED(__vprintf_chk)(level, format, more));
    return result;
}

SYMBOL(int, printf, const char *format, ...)
{
    va_list more;
    va_start(more, format);
    int result = our_vprintf(format, more);
    va_end(more);
    return result;
}

SYMBOL(int, __printf_chk, int level, const char *format, ...)
{
    va_list more;
    va_start(more, format);
    int result = our___vprintf_chk(level, format, more);
    va_end(more);
    return result;
}

WRAP(int, puts, const char *text)
{
    int result = WRAPPED(puts)(text), fd = stream_descriptor(stdout);
    if (result >= 0 && output_is_kept(fd)) {
        output_add(fd, text, (int64_t)strlen(text));
        output_add_byte(fd, '\n');
    }
    return result;
}

WRAP(int, putchar, int byte)
{
    int result = WRAPPED(putchar)(byte), fd = stream_descriptor(stdout);
    if (result != EOF && output_is_kept(fd))
        output_add_byte(fd, result);
    return result;
}

static void add_text(int fd, const char *text)
{
    output_add(fd, text, (int64_t)strlen(text));
}

WRAP(void, perror, const char *text)
{
    int error = errno, fd = stream_descriptor(stderr);
    WRAPPED(perror)(text);
    if (!output_is_kept(fd))
        return;
    char unknown[64];
    int saved = errno;
    if (text && *text) {
        add_text(fd, text);
        add_text(fd, ": ");
    }
    add_text(fd, strerror_r(error, unknown, sizeof unknown));
    output_add_byte(fd, '\n');
    errno = saved;
}

static void start(void)
{
    output_is_on = true;
}

static void forked(void)
{
    output_is_on = false;
}

/* The C library's own stream, which is never freed, whatever `stdout` is set to. */
extern FILE
    libc_stdout __asm__("_IO_2_1_stdout_"); // NOLINT(misc-non-copyable-objects,cert-fio38-c)

static void end(enum rank_state state, int status)
{
    (void)state, (void)status;
    if (libc_stdout._IO_write_ptr >= libc_stdout._IO_write_base)
        output_note_unflushed((uint32_t)(libc_stdout._IO_write_ptr - libc_stdout._IO_write_base));
}

RECORDER_PART(output) = {.name = "output", .start = start, .forked = forked, .end = end};
