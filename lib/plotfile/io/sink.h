/* sink.h: writes at chosen offsets of a file, joined where they follow each other. One a thread. */
#ifndef RANKWISE_PLOTFILE_IO_SINK_H
#define RANKWISE_PLOTFILE_IO_SINK_H

#include "plotfile/io/kernels.h"

/* A zeroed sink is ready for sink_open. */
struct sink {
    char *path;
    int fd;
    char *buffer;
    size_t used;
    int64_t offset; /* of the buffer in the file */
};

/* Turn to PATH, which is created if need be and never truncated. */
int sink_open(struct sink *sink, const char *path, struct error *err);
int sink_bytes(struct sink *sink, int64_t offset, const void *bytes, size_t size,
               struct error *err);
int sink_values(struct sink *sink, int64_t offset, const plotfile_value *values, int64_t count,
                bool float32, struct error *err);
/* Flush, and leave SINK zeroed whether or not that works. */
int sink_close(struct sink *sink, struct error *err);

#endif
