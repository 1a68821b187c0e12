/* The POSIX calls, which C++ streams, Fortran and MPI-IO all come down to. */
#include "runtime/io/watch.h"
#include "runtime/io/wrapper.h"

#include <aio.h>
#include <sys/uio.h>

#define TIMED(fd) file_timed(file_use(fd))

/* The mode is variadic in open, and so passed like any other int on the machines that we run on. */
#define OPEN_BOTH(name, suffix, parameters, arguments, creates, at)                                \
    OPEN(int, name##suffix, parameters, arguments, path, result, creates, at)                      \
    OPEN(int, name##64##suffix, parameters, arguments, path, result, creates, at)

OPEN_BOTH(open, , (const char *path, int flags, mode_t mode), (path, flags, mode), flags &O_CREAT,
          AT_FDCWD)
OPEN_BOTH(__open, _2, (const char *path, int flags), (path, flags), false, AT_FDCWD)
OPEN_BOTH(openat, , (int at, const char *path, int flags, mode_t mode), (at, path, flags, mode),
          flags &O_CREAT, at)
OPEN_BOTH(__openat, _2, (int at, const char *path, int flags), (at, path, flags), false, at)
OPEN_BOTH(creat, , (const char *path, mode_t mode), (path, mode), true, AT_FDCWD)
OPEN_BOTH(mkstemp, , (char *path), (path), false, AT_FDCWD)
OPEN_BOTH(mkostemp, , (char *path, int flags), (path, flags), false, AT_FDCWD)

TEND(close, (int fd), (fd), files_closing(fd))
TEND(fsync, (int fd), (fd), file_syncing(file_use(fd)))
TEND(fdatasync, (int fd), (fd), file_syncing(file_use(fd)))

/* It takes no time. Only asking for the position is no seek. */
#define SEEK(name)                                                                                 \
    WRAP(off_t, name, int fd, off_t offset, int from)                                              \
    {                                                                                              \
        off_t result = WRAPPED(name)(fd, offset, from);                                            \
        if (offset || from != SEEK_CUR)                                                            \
            file_sought(file_use(fd), result);                                                     \
        return result;                                                                             \
    }

SEEK(lseek)
SEEK(lseek64)

#define REPLACE(name, parameters, arguments)                                                       \
    WRAP(int, name, LIST parameters)                                                               \
    {                                                                                              \
        int result = WRAPPED(name) arguments;                                                      \
        files_forget(result);                                                                      \
        return result;                                                                             \
    }

REPLACE(dup, (int fd), (fd))
REPLACE(dup2, (int fd, int to), (fd, to))
REPLACE(dup3, (int fd, int to, int flags), (fd, to, flags))

#define MOVE(name, how, parameters, arguments)                                                     \
    TRANSFER(ssize_t, name, (int fd, LIST parameters), (fd, LIST arguments), how, TIMED(fd), result)

#define MOVE_AT(name, how, parameters, arguments)                                                  \
    TRANSFER(ssize_t, name, (int fd, LIST parameters), (fd, LIST arguments), how,                  \
             file_at(TIMED(fd), at), result)

#define MOVE_VARIANTS(name, how)                                                                   \
    MOVE_AT(p##name, how, (void *data, size_t size, off_t at), (data, size, at))                   \
    MOVE_AT(p##name##64, how, (void *data, size_t size, off64_t at), (data, size, at))             \
    MOVE_AT(p##name##v, how, (struct iovec parts[], int n, off_t at), (parts, n, at))              \
    MOVE_AT(p##name##v64, how, (struct iovec parts[], int n, off64_t at), (parts, n, at))          \
    MOVE_AT(p##name##v2, how, (struct iovec parts[], int n, off_t at, int flags),                  \
            (parts, n, at, flags))                                                                 \
    MOVE_AT(p##name##v64v2, how, (struct iovec parts[], int n, off64_t at, int flags),             \
            (parts, n, at, flags))

static int watched = -1;
static void (*on_watched)(const void *data, size_t size);

void io_watch(int fd, void (*watcher)(const void *data, size_t size))
{
    on_watched = watcher;
    __atomic_store_n(&watched, fd, __ATOMIC_RELEASE);
}

static inline struct file_use begin_write(int fd, const void *data, size_t size)
{
    if (UNLIKELY(fd == watched) && fd >= 0)
        on_watched(data, size);
    return TIMED(fd);
}

TRANSFER_OUT(ssize_t, write, (int fd, const void *data, size_t size), (fd, data, size), WRITE,
             begin_write(fd, data, size), result, fd, output_add(fd, data, result))
TRANSFER_OUT(ssize_t, writev, (int fd, const struct iovec parts[], int n), (fd, parts, n), WRITE,
             TIMED(fd), result, fd, output_add_parts(fd, parts, result))
MOVE(readv, READ, (struct iovec parts[], int n), (parts, n))
MOVE(read, READ, (void *data, size_t size), (data, size))
MOVE_VARIANTS(read, READ)
MOVE_VARIANTS(write, WRITE)
MOVE(__read_chk, READ, (void *data, size_t size, size_t room), (data, size, room))
MOVE_AT(__pread_chk, READ, (void *data, size_t size, off_t at, size_t room), (data, size, at, room))
MOVE_AT(__pread64_chk, READ, (void *data, size_t size, off64_t at, size_t room),
        (data, size, at, room))

/* What is asked for counts, and no time does. The block is read first: it may soon be freed. */
#define ASYNCHRONOUS(name, block_type, how)                                                        \
    WRAP(int, name, struct block_type *block)                                                      \
    {                                                                                              \
        struct file_use use = file_at(file_use(block->aio_fildes), block->aio_offset);             \
        size_t bytes = block->aio_nbytes;                                                          \
        int result = WRAPPED(name)(block);                                                         \
        file_moved(use, how, result == 0 ? (int64_t)bytes : -1);                                   \
        return result;                                                                             \
    }

ASYNCHRONOUS(aio_read, aiocb, READ)
ASYNCHRONOUS(aio_read64, aiocb64, READ)
ASYNCHRONOUS(aio_write, aiocb, WRITE)
ASYNCHRONOUS(aio_write64, aiocb64, WRITE)

/* The time goes to the file that is written. */
#define COPY(name, parameters, arguments)                                                          \
    WRAP(ssize_t, name, LIST parameters)                                                           \
    {                                                                                              \
        struct file_use source = file_use(from), target = TIMED(to);                               \
        ssize_t result = WRAPPED(name) arguments;                                                  \
        file_moved(target, WRITE, result);                                                         \
        file_moved(source, READ, result);                                                          \
        return result;                                                                             \
    }

COPY(sendfile, (int to, int from, off_t *at, size_t size), (to, from, at, size))
COPY(sendfile64, (int to, int from, off64_t *at, size_t size), (to, from, at, size))
COPY(copy_file_range, (int from, off64_t *from_at, int to, off64_t *at, size_t size, int flags),
     (from, from_at, to, at, size, flags))
