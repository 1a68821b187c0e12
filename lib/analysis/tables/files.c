/* File I/O by path, and its part of each rank's wall time. */
#include "analysis/tables/merger.h"

#include "common/memory.h"
#include "common/pattern.h"
#include "common/sort.h"

#include <inttypes.h>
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

static void add_rank(struct merger *merger)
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

static void end(struct merger *merger)
{
    struct profile *profile = merger->profile;
    for (size_t i = 0; i < profile->file_count; i++)
        spread_end(&profile->files[i].time_s, merger->recorded);
    SORT(profile->files, profile->file_count, by_file_time);
}

/* Of a long path, the end says most. */
static struct cell path_of(struct cell_at at)
{
    enum { LONGEST = 70 };
    const char *path = ((const struct file_row *)at.row)->path;
    size_t length = at.table->format == IN_HTML ? strlen(path) : 0;
    const char *tail = length > LONGEST ? strchr(path + length - LONGEST, '/') : NULL;
    return tail ? cell_owned_string(xasprintf("...%s", tail)) : cell_string(path);
}

static struct cell share(struct cell_at at)
{
    return cell_share(((const struct file_row *)at.row)->time_s.sum, at.table->whole);
}

static struct cell average(struct cell_at at)
{
    const struct profile *profile = at.table->context;
    return cell_real(((const struct file_row *)at.row)->time_s.sum / profile->compute_s.count);
}

static struct cell read_and_written(struct cell_at at)
{
    const struct file_row *file = at.row;
    return cell_count(at.column->flags & COLUMN_CALLS ? file->read.calls + file->written.calls
                                                      : file->read.bytes + file->written.bytes);
}

static struct cell sizes_of(const struct file_traffic *traffic)
{
    struct listed_size *rows = NULL;
    size_t count = 0;
    for (int i = 0; i < IO_SIZE_CLASSES; i++)
        if (traffic->sizes[i])
            *APPEND(rows, count) = (struct listed_size){
                i ? (int64_t)profile_io_size_limit(i - 1) : 0,
                i + 1 < IO_SIZE_CLASSES ? (int64_t)profile_io_size_limit(i) - 1 : -1,
                traffic->sizes[i], -1};
    struct cell cell = cell_rows(ROWS(rows, count));
    cell.owned = rows;
    return cell;
}

static struct cell read_sizes(struct cell_at at)
{
    return sizes_of(&((const struct file_row *)at.row)->read);
}

static struct cell write_sizes(struct cell_at at)
{
    return sizes_of(&((const struct file_row *)at.row)->written);
}

#define ROW struct file_row
static const struct column columns[] = {
    {"path", "Path", COMPUTED(CELL_TEXT, path_of), .flags = COLUMN_NAME | COLUMN_CODE},
    {NULL, NULL, COMPUTED(CELL_COUNT, read_and_written), .flags = COLUMN_CALLS},
    {NULL, NULL, COMPUTED(CELL_COUNT, read_and_written), .flags = COLUMN_BYTES},
    {NULL, "Share", COMPUTED(CELL_REAL, share), UNIT_SHARE, COLUMN_BAR, .tint = "io"},
    {NULL, "Avg", COMPUTED(CELL_REAL, average), UNIT_SECONDS, .only = IN_TEXT},
    {"ranks", "Ranks", FIELD(ROW, time_s.count), .only = ~IN_TEXT},
    {"opens", "Opens", FIELD(ROW, opens), .width = 9},
    {"bytes_read", "Read", FIELD(ROW, read.bytes), UNIT_BYTES},
    {"bytes_written", "Written", FIELD(ROW, written.bytes), UNIT_BYTES},
    {"reads", NULL, FIELD(ROW, read.calls)},
    {"writes", "Writes", FIELD(ROW, written.calls), .only = ~IN_TEXT},
    {"time_s", NULL, FIELD(ROW, time_s)},
    {"read_sizes", NULL, COMPUTED(CELL_ROWS, read_sizes), .inner = size_bin_columns},
    {"write_sizes", NULL, COMPUTED(CELL_ROWS, write_sizes), .inner = size_bin_columns},
    {0}};

/* Files whose paths differ only in their numbers. */
struct group {
    struct file_row sums; /* first, so that this is a row too; only what people see is summed */
    char *label;
    uint64_t files;
    bool holds_group; /* one of its rows already stands for several files */
};

static void add_to_group(struct group *group, const struct file_row *file)
{
    group->holds_group |= strchr(file->path, '*') != NULL;
    if (!group->files++) {
        group->sums = *file;
        group->sums.path = group->label = xstrdup(file->path);
        return;
    }
    pattern_widen(group->label, file->path);
    group->sums.opens += file->opens;
    group->sums.read.bytes += file->read.bytes;
    group->sums.written.bytes += file->written.bytes;
    group->sums.written.calls += file->written.calls;
    group->sums.time_s.sum += file->time_s.sum;
    group->sums.time_s.count = -1; /* the files may or may not have ranks in common */
}

/* Any view that cannot show all files groups them. The report opens with the usual rows. */
static void list(const struct profile *profile, struct data_table *table)
{
    TABLE_SET_ROWS(table, profile->files, profile->file_count);
    if (table->count <= (table->format == IN_HTML ? USUAL_ROWS : table->most))
        return;
    struct name_index patterns = {0};
    struct group *groups = NULL;
    size_t count = 0;
    for (size_t i = 0; i < profile->file_count; i++) {
        char pattern[PATH_MAX];
        pattern_make(pattern, profile->files[i].path);
        uint32_t id = name_index_add(&patterns, pattern);
        while (count <= id)
            (void)APPEND(groups, count);
        add_to_group(&groups[id], &profile->files[i]);
    }
    name_index_clear(&patterns);
    SORT(groups, count, by_file_time);
    for (struct group *group = groups; group < groups + count; group++) {
        table_own(table, group->label);
        if (group->files > 1)
            group->sums.path = table_own(table, xasprintf("%s (%s%" PRIu64 " files)", group->label,
                                                          group->holds_group ? "over " : "",
                                                          group->files - group->holds_group));
    }
    table_own(table, groups);
    TABLE_SET_ROWS(table, groups, count);
}

const struct profile_table files_table = {
    .key = "io",
    .section = "files",
    .title = "Files",
    .if_empty = "No file I/O was recorded.",
    .columns = columns,
    .add_rank = add_rank,
    .end = end,
    .if_full = {TABLE_file, "files", "they count as \"(other files)\""},
    .list = list,
};
