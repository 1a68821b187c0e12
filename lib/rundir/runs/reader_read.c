#include "rundir/runs/reader.h"

#include "common/cli.h"
#include "common/error.h"
#include "common/memory.h"
#include "rundir/runs/listing.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Smaller files are quicker to read than to map. */
enum { LEAST_MAPPED = 4 << 20 };

struct reading {
    const struct run_files *run;
    rank_visitor *visit;
    void *context;
    char *buffer;
    size_t room;
    bool *seen; /* for each of the ranks */
    int32_t ranks;
    bool visited;
    const char *damaged; /* a file in which a rank is */
};

/* A command may read a run several times over. */
static void say_once(char *message)
{
    static struct name_index said;
    uint32_t count = said.count;
    if (name_index_add(&said, message) == count)
        warnx("%s", message);
    free(message);
}

static void note_damage(struct reading *reading, const char *path,
                        const struct stored_reader *reader)
{
    reading->damaged = path;
    if (reader->rank < 0)
        say_once(xasprintf("%s: a rank's tables are damaged, and it is left out", path));
    else
        say_once(
            xasprintf("%s: rank %d's tables are damaged, and it is left out", path, reader->rank));
}

static void count_ranks(struct reading *reading, int32_t ranks)
{
    while (!reading->seen || reading->ranks < ranks)
        (void)APPEND(reading->seen, reading->ranks);
}

static int visit_rank(struct reading *reading, const struct view *view, struct error *err)
{
    count_ranks(reading, view->rank.ranks);
    if (reading->seen[view->rank.rank])
        return 0;
    reading->seen[view->rank.rank] = reading->visited = true;
    if (view->rank.flags & RANK_DAMAGED)
        say_once(
            xasprintf("rank %d wrote over Rankwise's tables in its memory, so only how it ended "
                      "is known; look for a stray pointer or an array overrun",
                      view->rank.rank));
    return reading->visit(view, reading->context, err);
}

static int visit_ranks(struct reading *reading, const char *path, const void *bytes, size_t size,
                       struct error *err)
{
    struct stored_reader reader;
    const char *problem = stored_begin(&reader, bytes, size);
    if (!problem && strcmp(reader.header.run, reading->run->name) != 0) {
        warnx("%s belongs to another run, %s, and is left out", path, reader.header.run);
        return 0;
    }
    int status = 0;
    while (!problem && status == 0 && reader.ranks_left) {
        struct view view;
        if (!(problem = stored_next(&reader, &view))) {
            status = visit_rank(reading, &view, err);
        } else if (problem == STORED_RANK_DAMAGED) {
            note_damage(reading, path, &reader);
            if (reader.ranks)
                count_ranks(reading, reader.ranks);
            problem = NULL;
        }
        /* A node's file can be larger than all that is made of it. */
        if (size >= LEAST_MAPPED)
            madvise((void *)bytes, reader.next - (const char *)bytes, MADV_DONTNEED);
    }
    stored_end(&reader);
    return problem ? error_set(err, "%s: %s", path, problem) : status;
}

static int read_file(struct reading *reading, const char *path, int fd, struct error *err)
{
    struct stat info;
    if (fstat(fd, &info) < 0)
        return error_system(err, "%s", path);
    if (info.st_size < LEAST_MAPPED) {
        if ((size_t)info.st_size > reading->room) {
            free(reading->buffer);
            reading->buffer = xalloc_page_aligned(reading->room = 2 * info.st_size);
        }
        ssize_t size = read_whole(fd, reading->buffer, info.st_size);
        return size < 0 ? error_system(err, "%s", path)
                        : visit_ranks(reading, path, reading->buffer, size, err);
    }
    void *bytes = mmap(NULL, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return error_system(err, "%s", path);
    int status = visit_ranks(reading, path, bytes, info.st_size, err);
    munmap(bytes, info.st_size);
    return status;
}

int run_read(const struct run_files *run, rank_visitor *visit, void *context,
             struct coverage *coverage, struct error *err)
{
    struct reading reading = {.run = run, .visit = visit, .context = context};
    int status = 0;
    for (size_t i = 0; status == 0 && i < run->path_count; i++) {
        const char *path = run->paths[i];
        int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        status = fd < 0 ? error_system(err, "%s", path) : read_file(&reading, path, fd, err);
        if (fd >= 0)
            close(fd);
        cli_progress("reading profiles", status ? run->path_count : i + 1, run->path_count);
    }
    if (status == 0 && reading.damaged && !reading.visited)
        status = error_set(err, "%s: the profile is damaged", reading.damaged);
    if (coverage) {
        *coverage = (struct coverage){.ranks = reading.ranks, .damaged = reading.damaged};
        for (int32_t rank = 0; status == 0 && rank < reading.ranks; rank++)
            if (!reading.seen[rank])
                rankset_add(&coverage->missing, rank);
    }
    free(reading.buffer);
    free(reading.seen);
    return status;
}
