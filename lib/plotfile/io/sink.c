#include "plotfile/io/sink.h"

#include "common/error.h"
#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUFFER_BYTES = 512 * 1024 };

static int flush(struct sink *sink, struct error *err)
{
    size_t size = sink->used;
    sink->used = 0;
    for (size_t done = 0; done < size;) {
        ssize_t wrote = pwrite(sink->fd, sink->buffer + done, size - done, sink->offset);
        if (wrote < 0 && errno == EINTR)
            continue;
        if (wrote < 0)
            return error_system(err, "writing %s", sink->path);
        done += wrote;
        sink->offset += wrote;
    }
    return 0;
}

int sink_open(struct sink *sink, const char *path, struct error *err)
{
    if (sink_close(sink, err) < 0)
        return -1;
    sink->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (sink->fd < 0)
        return error_system(err, "writing %s", path);
    sink->path = xstrdup(path);
    sink->buffer = xreallocarray(NULL, BUFFER_BYTES, 1);
    return 0;
}

int sink_bytes(struct sink *sink, int64_t offset, const void *bytes, size_t size, struct error *err)
{
    if (offset != sink->offset + (int64_t)sink->used) {
        if (flush(sink, err) < 0)
            return -1;
        sink->offset = offset;
    }
    for (const char *next = bytes; size;) {
        /* Writes end on multiples of the buffer's size, which suits both pages and stripes. */
        size_t room = BUFFER_BYTES - (sink->offset + sink->used) % BUFFER_BYTES;
        size_t take = size < room ? size : room;
        memcpy(sink->buffer + sink->used, next, take);
        sink->used += take;
        next += take;
        size -= take;
        if (take == room && flush(sink, err) < 0)
            return -1;
    }
    return 0;
}

int sink_values(struct sink *sink, int64_t offset, const plotfile_value *values, int64_t count,
                bool float32, struct error *err)
{
    if (!float32)
        return sink_bytes(sink, offset, values, count * sizeof(double), err);
    float narrow[1024];
    for (int64_t done = 0, take; done < count; done += take) {
        take = count - done < (int64_t)COUNT_OF(narrow) ? count - done : (int64_t)COUNT_OF(narrow);
        for (int64_t i = 0; i < take; i++)
            narrow[i] = (float)values[done + i];
        if (sink_bytes(sink, offset + done * (int64_t)sizeof(float), narrow, take * sizeof(float),
                       err) < 0)
            return -1;
    }
    return 0;
}

int sink_close(struct sink *sink, struct error *err)
{
    if (!sink->path)
        return 0;
    int status = flush(sink, err);
    if (close(sink->fd) < 0 && status == 0)
        status = error_system(err, "writing %s", sink->path);
    free(sink->path);
    free(sink->buffer);
    *sink = (struct sink){0};
    return status;
}
