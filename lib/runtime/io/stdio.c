/* stdio, whose own system calls are made inside libc, out of a wrapper's reach. The fields of FILE
 * that are read here are fixed by glibc's ABI. */
#include "runtime/io/watch.h"
#include "runtime/io/wrapper.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define TIMED(stream) file_timed(file_use(stream_descriptor(stream)))

/* Timing a call that only copies to or from the buffer would take several times as long as it. */
FILE_INLINE struct file_use reading(const FILE *stream, size_t size)
{
    struct file_use use = file_use(stream_descriptor(stream));
    return use.record && stream->_IO_read_ptr + size > stream->_IO_read_end ? file_timed(use) : use;
}

FILE_INLINE struct file_use writing(const FILE *stream, size_t size)
{
    struct file_use use = file_use(stream_descriptor(stream));
    return use.record && stream->_IO_write_ptr + size > stream->_IO_write_end ? file_timed(use)
                                                                              : use;
}

static void (*on_error_text)(const char *text);

void io_watch_errors(void (*watcher)(const char *text))
{
    on_error_text = watcher;
}

FILE_INLINE struct file_use putting(const FILE *stream, const char *text)
{
    if (UNLIKELY(stream == stderr) && on_error_text)
        on_error_text(text);
    return writing(stream, strlen(text));
}

#define OPEN_STREAM(name, parameters, arguments, path, creates)                                    \
    OPEN(FILE *, name, parameters, arguments, path, stream_descriptor(result), creates, AT_FDCWD)  \
    OPEN(FILE *, name##64, parameters, arguments, path, stream_descriptor(result), creates,        \
         AT_FDCWD)

OPEN_STREAM(fopen, (const char *path, const char *mode), (path, mode), path, *mode != 'r')
OPEN_STREAM(freopen, (const char *path, const char *mode, FILE *stream), (path, mode, stream), path,
            *mode != 'r')
OPEN_STREAM(tmpfile, (void), (), NULL, false)

TEND(fclose, (FILE * stream), (stream), files_closing(stream_descriptor(stream)))
TEND(pclose, (FILE * stream), (stream), files_closing(stream_descriptor(stream)))
TEND(fflush, (FILE * stream), (stream), file_syncing(file_use(stream_descriptor(stream))))
TEND(fflush_unlocked, (FILE * stream), (stream), file_syncing(file_use(stream_descriptor(stream))))

/* A seek writes out what is in the buffer, and that is what takes its time. */
static int seek(int (*next)(FILE *, off_t, int), FILE *stream, off_t offset, int from)
{
    struct file_use use = TIMED(stream);
    if (!use.record)
        return next(stream, offset, from);
    bool writes = stream->_IO_write_ptr > stream->_IO_write_base;
    int result = next(stream, offset, from), saved = errno;
    file_moved(use, writes ? WRITE : READ, -1);
    if (result == 0)
        file_sought(use, from == SEEK_SET ? offset : ftello(stream));
    errno = saved;
    return result;
}

#define SEEK(name)                                                                                 \
    WRAP(int, name, FILE *stream, off_t offset, int from)                                          \
    {                                                                                              \
        return seek(WRAPPED(name), stream, offset, from);                                          \
    }

SEEK(fseek)
SEEK(fseeko)
SEEK(fseeko64)

WRAP(void, rewind, FILE *stream)
{
    WRAPPED(rewind)(stream);
    file_sought(file_use(stream_descriptor(stream)), 0);
}

#define GET(type, name, parameters, arguments, begin, bytes)                                       \
    TRANSFER(type, name, parameters, arguments, READ | BUFFERED, begin, bytes)
#define PUT(type, name, parameters, arguments, begin, bytes, keep)                                 \
    TRANSFER_OUT(type, name, parameters, arguments, WRITE | BUFFERED, begin, bytes,                \
                 stream_descriptor(stream), keep)

#define GET_CHARACTER(name)                                                                        \
    GET(int, name, (FILE * stream), (stream), reading(stream, 1), result != EOF)
#define PUT_CHARACTER(name)                                                                        \
    PUT(int, name, (int byte, FILE *stream), (byte, stream), writing(stream, 1), result != EOF,    \
        output_add_byte(kept_fd, byte))

/* With the forms that _FORTIFY_SOURCE turns them into. */
#define TRANSFERS(lock)                                                                            \
    GET(size_t, fread##lock, (void *data, size_t size, size_t n, FILE *stream),                    \
        (data, size, n, stream), reading(stream, (size * n)), (result * size))                     \
    GET(size_t, __fread##lock##_chk,                                                               \
        (void *data, size_t room, size_t size, size_t n, FILE *stream),                            \
        (data, room, size, n, stream), reading(stream, (size * n)), (result * size))               \
    GET(char *, fgets##lock, (char *line, int n, FILE *stream), (line, n, stream), TIMED(stream),  \
        result ? strlen(line) : 0)                                                                 \
    GET(char *, __fgets##lock##_chk, (char *line, size_t room, int n, FILE *stream),               \
        (line, room, n, stream), TIMED(stream), result ? strlen(line) : 0)                         \
    PUT(size_t, fwrite##lock, (const void *data, size_t size, size_t n, FILE *stream),             \
        (data, size, n, stream), writing(stream, (size * n)), (result * size),                     \
        output_add(kept_fd, data, (int64_t)(result * size)))                                       \
    PUT(int, fputs##lock, (const char *text, FILE *stream), (text, stream), putting(stream, text), \
        result < 0 ? 0 : strlen(text), output_add(kept_fd, text, (int64_t)strlen(text)))           \
    GET_CHARACTER(fgetc##lock)                                                                     \
    GET_CHARACTER(getc##lock)                                                                      \
    PUT_CHARACTER(fputc##lock)                                                                     \
    PUT_CHARACTER(putc##lock)

TRANSFERS()
TRANSFERS(_unlocked)
GET_CHARACTER(_IO_getc)
PUT_CHARACTER(_IO_putc)

#define GET_DELIMITED(name)                                                                        \
    GET(ssize_t, name, (char **line, size_t *room, int end, FILE *stream),                         \
        (line, room, end, stream), TIMED(stream), result)

GET_DELIMITED(getdelim)
GET_DELIMITED(__getdelim)
GET(ssize_t, getline, (char **line, size_t *room, FILE *stream), (line, room, stream),
    TIMED(stream), result)

/* NAME gathers its arguments after `format` for V_NAME. */
#define VARIADIC(name, v_name, parameters, arguments)                                              \
    SYMBOL(int, name, LIST parameters, const char *format, ...)                                    \
    {                                                                                              \
        va_list more;                                                                              \
        va_start(more, format);                                                                    \
        int result = our_##v_name(LIST arguments, format, more);                                   \
        va_end(more);                                                                              \
        return result;                                                                             \
    }

/* A compiler turns this form into fputs, unless the build is fortified, as Intel MPI's is. */
static void watch_printed(const char *format, va_list more)
{
    if (!on_error_text || strcmp(format, "%s") != 0)
        return;
    va_list copy;
    va_copy(copy, more);
    const char *text = va_arg(copy, const char *);
    va_end(copy);
    if (text)
        on_error_text(text);
}

#define PRINT(name, v_name, parameters, arguments, how, stream, fd)                                \
    WRAP(int, v_name, LIST parameters, const char *format, va_list more)                           \
    {                                                                                              \
        int kept_fd = fd, result;                                                                  \
        if (kept_fd == STDERR_FILENO)                                                              \
            watch_printed(format, more);                                                           \
        struct file_use use = file_timed(file_use(kept_fd));                                       \
        if (output_is_kept(kept_fd))                                                               \
            PRINT_AND_KEEP(stream, kept_fd, WRAPPED(v_name)(LIST arguments, format, more));        \
        else                                                                                       \
            result = WRAPPED(v_name)(LIST arguments, format, more);                                \
        file_moved(use, how, result);                                                              \
        return result;                                                                             \
    }                                                                                              \
    VARIADIC(name, v_name, parameters, arguments)

PRINT(fprintf, vfprintf, (FILE * stream), (stream), WRITE | BUFFERED, stream,
      stream_descriptor(stream))
PRINT(__fprintf_chk, __vfprintf_chk, (FILE * stream, int level), (stream, level), WRITE | BUFFERED,
      stream, stream_descriptor(stream))
PRINT(dprintf, vdprintf, (int fd), (fd), WRITE, NULL, fd)
PRINT(__dprintf_chk, __vdprintf_chk, (int fd, int level), (fd, level), WRITE, NULL, fd)

/* ftell would be a system call. This falls short only if one call takes more than a buffer. */
static int64_t bytes_taken(const FILE *stream, const char *from, const char *end)
{
    if (stream->_IO_read_end == end && stream->_IO_read_ptr >= from)
        return stream->_IO_read_ptr - from;
    return (end - from) + (stream->_IO_read_ptr - stream->_IO_read_base);
}

static int scan(int (*next)(FILE *, const char *, va_list), FILE *stream, const char *format,
                va_list more)
{
    struct file_use use = TIMED(stream);
    if (!use.record)
        return next(stream, format, more);
    const char *from = stream->_IO_read_ptr, *end = stream->_IO_read_end;
    int result = next(stream, format, more);
    file_moved(use, READ | BUFFERED, bytes_taken(stream, from, end));
    return result;
}

#define SCAN(name, v_name)                                                                         \
    WRAP(int, v_name, FILE *stream, const char *format, va_list more)                              \
    {                                                                                              \
        return scan(WRAPPED(v_name), stream, format, more);                                        \
    }                                                                                              \
    VARIADIC(name, v_name, (FILE * stream), (stream))

SCAN(fscanf, vfscanf)
SCAN(__isoc99_fscanf, __isoc99_vfscanf)
SCAN(__isoc23_fscanf, __isoc23_vfscanf)
