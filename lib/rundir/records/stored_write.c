#include "rundir/records/stored.h"

#include "common/sigsafe/folder.h"
#include "common/sigsafe/safe_text.h"
#include "rundir/folder/access.h"
#include "rundir/folder/files.h"
#include "rundir/records/checksum.h"
#include "rundir/records/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { SINK_SIZE = 64 << 10 };

/* Everything is copied before it is summed and written, since a running rank goes on changing its
 * records. That also gathers the small pieces: each write to a shared file system may be a round
 * trip. */
struct sink {
    int fd;
    bool failed;
    uint64_t total;
    char *buffer;
    size_t room, used;
    size_t summed; /* in a rank's body, how far the checksum has got; otherwise SIZE_MAX */
    struct checksum checksum;
};

/* Keeps back the end of a body that makes no whole block yet. */
static void sink_flush(struct sink *sink)
{
    size_t unsummed = sink->used - MIN(sink->summed, sink->used);
    size_t kept = unsummed % CHECKSUM_BLOCK, size = sink->used - kept;
    checksum_add(&sink->checksum, sink->buffer + sink->used - unsummed, unsummed - kept);
    sink->total += size;
    if (!sink->failed)
        sink->failed =
            check_size_limit(sink->total) < 0 || write_all(sink->fd, sink->buffer, size) < 0;
    memmove(sink->buffer, sink->buffer + size, kept);
    sink->used = kept;
    if (sink->summed != SIZE_MAX)
        sink->summed = 0;
}

static void sink_put(struct sink *sink, const void *bytes, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        if (sink->used == sink->room)
            sink_flush(sink);
        part = MIN(size - done, sink->room - sink->used);
        memcpy(sink->buffer + sink->used, (const char *)bytes + done, part);
        sink->used += part;
    }
}

static bool is_stored(const struct view_table *table)
{
    return table->count || table->dropped;
}

static size_t records_size(const struct view *view, enum table table)
{
    return (size_t)view->tables[table].count * table_shapes[table].record_size;
}

static void put_head(struct sink *sink, const struct view *view)
{
    struct stored_rank head = {.mark = STORED_RANK_MARK,
                               .body_size = sizeof view->rank,
                               .rank = view->rank.rank,
                               .ranks = view->rank.ranks,
                               .rank_record_size = sizeof view->rank};
    for (int i = 0; i < TABLE_COUNT; i++)
        if (is_stored(&view->tables[i])) {
            head.table_count++;
            head.body_size += sizeof(struct stored_table) + roundup(records_size(view, i), 8);
        }
    head.checksum = checksum_of(&head, offsetof(struct stored_rank, checksum));
    sink_put(sink, &head, sizeof head);
}

static void put_body(struct sink *sink, const struct view *view)
{
    static const char zeros[8];
    sink->checksum = (struct checksum){0};
    sink->summed = sink->used;
    sink_put(sink, &view->rank, sizeof view->rank);
    for (int i = 0; i < TABLE_COUNT; i++) {
        const struct view_table *table = &view->tables[i];
        if (!is_stored(table))
            continue;
        struct stored_table shape = {table_kind(i), table_shapes[i].record_size, table->count,
                                     table->dropped};
        sink_put(sink, &shape, sizeof shape);
        sink_put(sink, table->records, records_size(view, i));
        sink_put(sink, zeros, -records_size(view, i) % sizeof zeros);
    }
    checksum_add(&sink->checksum, sink->buffer + sink->summed, sink->used - sink->summed);
    sink->summed = SIZE_MAX;
    uint64_t checksum = checksum_value(&sink->checksum);
    sink_put(sink, &checksum, sizeof checksum);
}

static void put_openings(struct sink *sink, const char *run, const struct view *first,
                         uint32_t count)
{
    struct stored_opening opening = {
        .header = {STORED_MAGIC, STORED_VERSION, count, first->rank.start_unix_ns, ""},
        .first_rank = first->rank.rank};
    struct safe_text name = safe_text_on(opening.header.run, sizeof opening.header.run);
    safe_put(&name, run);
    opening.checksum = checksum_of(&opening, offsetof(struct stored_opening, checksum));
    sink_put(sink, &opening, sizeof opening);
    sink_put(sink, &opening, sizeof opening);
}

int stored_write(int fd, const char *run, struct segment *const *segments, uint32_t count)
{
    /* A rank that has run out of memory is worth saving too, if slowly. */
    char little[1024];
    struct sink sink = {.fd = fd, .buffer = little, .room = sizeof little, .summed = SIZE_MAX};
    char *large = pages_map(NULL, SINK_SIZE, PROT_READ | PROT_WRITE, -1, 0);
    if (large) {
        sink.buffer = large;
        sink.room = SINK_SIZE;
    }
    for (uint32_t i = 0; i < count; i++) {
        struct view view;
        view_segment(&view, segments[i]);
        if (i == 0)
            put_openings(&sink, run, &view, count);
        put_head(&sink, &view);
        put_body(&sink, &view);
    }
    sink_put(&sink, STORED_END, sizeof(struct stored_trailer));
    sink_flush(&sink);
    pages_unmap(large, SINK_SIZE);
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

    int fd = run_file_create(run->folder, basename(temporary.bytes), O_WRONLY | O_TRUNC);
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
