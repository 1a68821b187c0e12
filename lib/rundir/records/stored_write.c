#include "rundir/records/stored.h"

#include "common/sigsafe/folder.h"
#include "common/sigsafe/safe_text.h"
#include "rundir/folder/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Gathers the many small pieces, since each write to a shared file system may be a round trip. */
struct sink {
    int fd;
    bool failed;
    uint64_t total;
    size_t used;
    char buffer[4096];
};

static void sink_write(struct sink *sink, const void *bytes, size_t size)
{
    sink->total += size;
    if (!sink->failed)
        sink->failed = check_size_limit(sink->total) < 0 || write_all(sink->fd, bytes, size) < 0;
}

static void sink_flush(struct sink *sink)
{
    sink_write(sink, sink->buffer, sink->used);
    sink->used = 0;
}

static void sink_put(struct sink *sink, const void *bytes, size_t size)
{
    if (sink->used + size > sizeof sink->buffer)
        sink_flush(sink);
    if (size > sizeof sink->buffer) {
        sink_write(sink, bytes, size);
        return;
    }
    memcpy(sink->buffer + sink->used, bytes, size);
    sink->used += size;
}

static bool is_stored(const struct view_table *table)
{
    return table->count || table->dropped;
}

static void put_rank(struct sink *sink, const struct view *view)
{
    static const char zeros[8];
    struct stored_rank head = {.rank = view->rank};
    for (int i = 0; i < TABLE_COUNT; i++)
        head.table_count += is_stored(&view->tables[i]);
    sink_put(sink, &head, sizeof head);

    for (int i = 0; i < TABLE_COUNT; i++) {
        const struct view_table *table = &view->tables[i];
        if (!is_stored(table))
            continue;
        struct stored_table shape = {table_shapes[i].kind, table_shapes[i].record_size,
                                     table->count, table->dropped};
        size_t size = (size_t)shape.count * shape.record_size;
        sink_put(sink, &shape, sizeof shape);
        sink_put(sink, table->records, size);
        sink_put(sink, zeros, -size % sizeof zeros);
    }
}

int stored_write(int fd, const char *run, struct segment *const *segments, uint32_t count)
{
    struct sink sink = {.fd = fd};
    for (uint32_t i = 0; i < count; i++) {
        struct view view;
        view_segment(&view, segments[i]);
        if (i == 0) {
            struct stored_header header = {STORED_MAGIC, STORED_VERSION, count,
                                           view.rank.start_unix_ns, ""};
            struct safe_text name = safe_text_on(header.run, sizeof header.run);
            safe_put(&name, run);
            sink_put(&sink, &header, sizeof header);
        }
        put_rank(&sink, &view);
    }
    sink_put(&sink, STORED_END, sizeof(struct stored_trailer));
    sink_flush(&sink);
    return sink.failed ? -1 : 0;
}

static void link_beside_runs(const struct run *run, const char *part)
{
    char target_bytes[RUN_NAME_SIZE + NAME_MAX], link_bytes[PATH_MAX];
    struct safe_text target = safe_text_on(target_bytes, sizeof target_bytes);
    struct safe_text link = safe_text_on(link_bytes, sizeof link_bytes);
    safe_join(&target, run->name, "/", part, RUNFILE_PROFILE, NULL);
    safe_join(&link, run->folder, ".", part, RUNFILE_PROFILE, NULL);
    /* The link is a convenience: the profile is safe without it. */
    if (access(link.bytes, F_OK) < 0)
        (void)!symlink(target.bytes, link.bytes);
}

int stored_save(const struct run *run, const char *part, struct segment *const *segments,
                uint32_t count, enum save_mode mode)
{
    char path_bytes[PATH_MAX], temporary_bytes[PATH_MAX];
    struct safe_text path = safe_text_on(path_bytes, sizeof path_bytes);
    struct safe_text temporary = safe_text_on(temporary_bytes, sizeof temporary_bytes);
    safe_join(&path, run->folder, "/", part, RUNFILE_PROFILE, NULL);
    safe_join(&temporary, run->folder, "/.", part, ".part", NULL);

    int fd = open(temporary.bytes, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return -1;
    bool failed = stored_write(fd, run->name, segments, count) < 0 ||
                  (mode == SAVE_DURABLY && fdatasync(fd) < 0);
    failed |= close(fd) < 0;
    if (failed || rename(temporary.bytes, path.bytes) < 0) {
        int cause = errno;
        unlink(temporary.bytes);
        errno = cause;
        return -1;
    }
    link_beside_runs(run, part);
    return 0;
}
