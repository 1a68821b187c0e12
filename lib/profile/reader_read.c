#include "profile/reader.h"

#include "base/cli.h"
#include "base/error.h"
#include "base/memory.h"
#include "format/stored.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Most profiles come in with one read. A larger one, with a timeline in it, is mapped. */
enum { BUFFER_SIZE = 4 << 20 };

struct reading {
    const struct run_files *run;
    rank_visitor *visit;
    void *context;
    char *buffer;
    uint8_t *seen; /* a bit for each rank */
    int32_t ranks;
};

static int visit_ranks(struct reading *reading, const char *path, const void *bytes, size_t size,
                       struct error *err)
{
    struct stored_reader reader;
    const char *problem = stored_begin(&reader, bytes, size);
    if (!problem && strcmp(reader.header.run, reading->run->name) != 0) {
        warnx("%s belongs to another run, %s, and is left out", path, reader.header.run);
        return 0;
    }
    while (!problem && reader.ranks_left) {
        struct view view;
        if ((problem = stored_next(&reader, &view)))
            break;
        int32_t rank = view.rank.rank;
        if (reading->seen[rank / 8] & 1 << rank % 8)
            continue;
        reading->seen[rank / 8] |= 1 << rank % 8;
        if (view.rank.ranks > reading->ranks)
            reading->ranks = view.rank.ranks;
        if (reading->visit(&view, reading->context, err) < 0)
            return -1;
    }
    return problem ? error_set(err, "%s: %s", path, problem) : 0;
}

static int read_file(struct reading *reading, const char *path, int fd, struct error *err)
{
    ssize_t size = read(fd, reading->buffer, BUFFER_SIZE);
    if (size >= 0 && size < BUFFER_SIZE)
        return visit_ranks(reading, path, reading->buffer, size, err);
    struct stat info;
    void *bytes = MAP_FAILED;
    if (size >= 0 && fstat(fd, &info) == 0)
        bytes = mmap(NULL, info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return error_system(err, "%s", path);
    int status = visit_ranks(reading, path, bytes, info.st_size, err);
    munmap(bytes, info.st_size);
    return status;
}

int run_read(const struct run_files *run, rank_visitor *visit, void *context,
             struct coverage *coverage, struct error *err)
{
    struct reading reading = {
        run, visit, context, xreallocarray(NULL, BUFFER_SIZE, 1), xcalloc(RANK_LIMIT / 8, 1), 0};
    int status = 0;
    for (size_t i = 0; status == 0 && i < run->path_count; i++) {
        const char *path = run->paths[i];
        int fd = open(path, O_RDONLY | O_CLOEXEC);
        status = fd < 0 ? error_system(err, "%s", path) : read_file(&reading, path, fd, err);
        if (fd >= 0)
            close(fd);
        cli_progress("reading profiles", status ? run->path_count : i + 1, run->path_count);
    }
    if (coverage) {
        *coverage = (struct coverage){.ranks = reading.ranks};
        for (int32_t rank = 0; status == 0 && rank < reading.ranks; rank++)
            if (!(reading.seen[rank / 8] & 1 << rank % 8))
                rankset_add(&coverage->missing, rank);
    }
    free(reading.buffer);
    free(reading.seen);
    return status;
}
