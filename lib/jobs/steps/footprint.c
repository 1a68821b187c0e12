#include "jobs/steps/footprint.h"

#include "common/error.h"
#include "common/file.h"
#include "common/index.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/runner/fingerprint.h"
#include "rundir/status/status.h"

#include <fcntl.h>
#include <fts.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define HEADING "# version 1\nhash %016" PRIx64 "\n"

enum { LARGEST_LOG = 1 << 16, MOST_LOGS = 4096, NO_CRC = -1 };

struct old_file {
    int64_t size, mtime_ns, crc;
    bool is_there;
};

bool footprint_is_step(const char *folder, const char *name)
{
    char *path = xasprintf("%s/%s/" RUNFILE_FOOTPRINT, folder, name);
    bool is_step = text_starts_with(name, RUNFILE_STEP) && access(path, F_OK) == 0;
    free(path);
    return is_step;
}

bool footprint_covers(const char *folder, const char *name)
{
    if (text_starts_with(name, RUNFILE_STEP)) /* A program may have such names too. */
        return !footprint_is_step(folder, name);
    return strcmp(name, RUNFILE_WORK) == 0 || !run_file_find(name);
}

/* Returns false to leave out what is below a folder. */
typedef bool path_visitor(const char *path, const FTSENT *entry, void *context);

static void walk(const char *folder, path_visitor *visit, void *context)
{
    FTS *tree = fts_open((char *[]){(char *)folder, NULL},
                         FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    for (FTSENT *entry; tree && (entry = fts_read(tree));) {
        if (!entry->fts_level || entry->fts_info == FTS_DP || entry->fts_info == FTS_NS)
            continue;
        const char *path = entry->fts_path + strlen(folder) + 1;
        bool is_ours = entry->fts_level == 1 && !footprint_covers(folder, path);
        /* The work folder itself belongs to no step. */
        if (strcmp(path, RUNFILE_WORK) != 0 &&
            (is_ours || strpbrk(path, "\r\n") || !visit(path, entry, context)))
            fts_set(tree, entry, FTS_SKIP);
    }
    if (tree)
        fts_close(tree);
}

static int64_t crc_of_start(const char *path, int64_t size)
{
    unsigned char bytes[LARGEST_LOG];
    int fd = size <= LARGEST_LOG ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool read_all = fd >= 0 && read(fd, bytes, size) == size;
    if (fd >= 0)
        close(fd);
    return read_all ? (int64_t)crc32_z(0, bytes, size) : NO_CRC;
}

struct listing {
    FILE *out;
    const char *step;
    int logs;
};

static bool list_path(const char *path, const FTSENT *entry, void *context)
{
    struct listing *listing = context;
    const struct stat *info = entry->fts_statp;
    if (strcmp(entry->fts_path, listing->step) == 0)
        return false;
    bool may_be_log =
        S_ISREG(info->st_mode) && info->st_size <= LARGEST_LOG && listing->logs++ < MOST_LOGS;
    fprintf(listing->out, "had %" PRId64 " %" PRId64 " %" PRId64 " %s\n", (int64_t)info->st_size,
            timespec_ns(info->st_mtim),
            may_be_log ? crc_of_start(entry->fts_path, info->st_size) : NO_CRC, path);
    return true;
}

int footprint_begin(const char *folder, const char *step, uint64_t hash, struct error *err)
{
    struct output output;
    if (record_open_file(&output, step, RUNFILE_FOOTPRINT, err) < 0)
        return -1;
    fprintf(output.stream, HEADING "open\n", hash);
    walk(folder, list_path, &(struct listing){output.stream, step, 0});
    return output_commit(&output, err);
}

struct comparison {
    struct name_index paths;
    struct old_file *files; /* by a path's id */
    size_t count;
    struct footprint footprint;
};

static void add_old_file(struct comparison *all, const char *line)
{
    struct old_file file = {0};
    char *end;
    file.size = strtoll(line, &end, 10);
    file.mtime_ns = strtoll(end, &end, 10);
    file.crc = strtoll(end, &end, 10);
    if (*end == ' ' && file.size >= 0 && name_index_add(&all->paths, end + 1) == all->count)
        *APPEND(all->files, all->count) = file;
}

static bool compare_path(const char *path, const FTSENT *entry, void *context)
{
    struct comparison *all = context;
    const struct stat *info = entry->fts_statp;
    uint32_t id = name_index_find(&all->paths, path);
    if (id >= all->count) {
        words_add(&all->footprint.made, "%s", path);
        return false;
    }
    struct old_file *old = &all->files[id];
    old->is_there = true;
    if (S_ISDIR(info->st_mode) ||
        (info->st_size == old->size && timespec_ns(info->st_mtim) == old->mtime_ns))
        return true;
    if (old->crc == NO_CRC || !S_ISREG(info->st_mode) ||
        crc_of_start(entry->fts_path, old->size) != old->crc)
        words_add(&all->footprint.changed, "%s", path);
    return true;
}

/* Files are moved by these paths, so a damaged list must not lead out of the folder. */
static void add_path(struct words *paths, const char *path)
{
    if (*path && *path != '/' && !text_starts_with(path, "../") && !strstr(path, "/../"))
        words_add(paths, "%s", path);
}

struct footprint footprint_read(const char *folder, const char *step)
{
    struct error ignored;
    struct comparison all = {0};
    char *text = record_read_file(step, RUNFILE_FOOTPRINT, &ignored), *cursor = text;
    bool is_open = false;
    for (char *line; text && (line = text_next_line(&cursor));)
        if (text_starts_with(line, "had "))
            add_old_file(&all, line + strlen("had "));
        else if (text_starts_with(line, "made "))
            add_path(&all.footprint.made, line + strlen("made "));
        else if (text_starts_with(line, "changed "))
            add_path(&all.footprint.changed, line + strlen("changed "));
        else
            is_open |= strcmp(line, "open") == 0;
    if (is_open)
        walk(folder, compare_path, &all);
    for (size_t i = 0; is_open && i < all.count; i++)
        if (!all.files[i].is_there)
            words_add(&all.footprint.changed, "%s", all.paths.names[i]);
    name_index_clear(&all.paths);
    free(all.files);
    free(text);
    return all.footprint;
}

void footprint_clear(struct footprint *footprint)
{
    words_clear(&footprint->made);
    words_clear(&footprint->changed);
}

static bool read_hash(const char *step, uint64_t *hash)
{
    static const char START[] = "# version 1\nhash ";
    char *path = xasprintf("%s/" RUNFILE_FOOTPRINT, step), head[64] = "", *end;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    bool has_head = fd >= 0 && read(fd, head, sizeof head - 1) > 0 && text_starts_with(head, START);
    if (fd >= 0)
        close(fd);
    free(path);
    *hash = strtoull(head + strlen(START), &end, 16);
    return has_head && *end == '\n';
}

bool footprint_has_hash(const char *step, uint64_t hash)
{
    uint64_t stored;
    return read_hash(step, &stored) && stored == hash;
}

static bool is_filled(const char *path, const struct words *filled)
{
    return text_starts_with(path, RUNFILE_WORK "/") &&
           text_is_among(path + strlen(RUNFILE_WORK "/"), (const char *const *)filled->items);
}

int footprint_end(const char *folder, const char *step, const struct words *filled,
                  struct error *err)
{
    struct output output;
    uint64_t hash;
    if (!read_hash(step, &hash))
        return error_set(err, "%s/" RUNFILE_FOOTPRINT " cannot be read", step);
    if (record_open_file(&output, step, RUNFILE_FOOTPRINT, err) < 0)
        return -1;
    struct footprint footprint = footprint_read(folder, step);
    fprintf(output.stream, HEADING, hash);
    for (size_t i = 0; i < footprint.made.count; i++)
        fprintf(output.stream, "made %s\n", footprint.made.items[i]);
    for (size_t i = 0; i < footprint.changed.count; i++)
        if (!is_filled(footprint.changed.items[i], filled))
            fprintf(output.stream, "changed %s\n", footprint.changed.items[i]);
    footprint_clear(&footprint);
    return output_commit(&output, err);
}
