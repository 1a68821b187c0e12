/* File I/O by path, and its part of each rank's wall time. */
#include "analysis/tables/merger.h"

#include "common/memory.h"
#include "common/pattern.h"
#include "common/sort.h"

#include <math.h>
#include <string.h>

static struct file_row *find_file(struct profile *profile, const char *path)
{
    static const char others[] = "(other files)";
    uint32_t id = pattern_index_add(&profile->paths, *path ? path : others, others);
    if (id == profile->file_count)
        APPEND(profile->files, profile->file_count)->path = profile->paths.names[id];
    return &profile->files[id];
}

uint64_t profile_io_size_limit(int size_class)
{
    return (uint64_t)64 << 3 * size_class;
}

static void add_accesses(struct file_traffic *traffic, struct tiny_calls *tiny,
                         const struct io_totals *totals, double time_s)
{
    if (!totals->calls)
        return;
    uint64_t tiny_calls = 0;
    for (int i = 0; i < IO_SIZE_CLASSES; i++) {
        traffic->sizes[i] += totals->sizes[i];
        tiny_calls += profile_io_size_limit(i) <= TINY_ACCESS_BYTES ? totals->sizes[i] : 0;
    }
    traffic->calls += totals->calls;
    traffic->bytes += totals->bytes;
    traffic->time_s += time_s;
    tiny->calls += tiny_calls;
    /* Times are not kept by size. Among large accesses, a tiny one costs about as much as a page.
     */
    if (totals->bytes)
        tiny->time_s += time_s * fmin(1, (double)tiny_calls * 4096 / (double)totals->bytes);
}

void merge_files(struct merger *merger)
{
    const struct view *view = merger->view;
    struct rank_row *rank = merger->row;
    VIEW_EACH (view, file, file) {
        if (!file->opens && !file->read.calls && !file->written.calls && !file->busy)
            continue;
        struct file_row *row = find_file(merger->profile, view_text(view, file->path));
        double read_s = view_seconds(view, file->read.ticks);
        double written_s = view_seconds(view, file->written.ticks);
        double time_s = read_s + written_s + view_seconds(view, file->other_ticks);
        if (file->busy && file->entered)
            time_s += view_seconds_since(view, file->entered);
        row->opens += file->opens;
        spread_add(&row->time_s, merger->rank, time_s);
        add_accesses(&row->read, &rank->tiny_reads, &file->read, read_s);
        add_accesses(&row->written, &rank->tiny_writes, &file->written, written_s);
        rank->io_s += fmax(time_s - view_seconds(view, file->in_mpi_ticks), 0);
        rank->io_bytes += file->in_mpi_ticks ? 0 : file->read.bytes + file->written.bytes;
    }
}

static int by_file_time(const void *left, const void *right)
{
    const struct file_row *a = left, *b = right;
    int order = LARGER_FIRST(a->time_s.sum, b->time_s.sum);
    return order ? order : strcmp(a->path, b->path);
}

void merge_files_end(struct merger *merger)
{
    struct profile *profile = merger->profile;
    for (size_t i = 0; i < profile->file_count; i++)
        spread_end(&profile->files[i].time_s, merger->recorded);
    SORT(profile->files, profile->file_count, by_file_time);
}
