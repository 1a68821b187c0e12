/* File I/O by path, and its part of each rank's wall time. */
#include "analysis/tables/files.h"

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
    traffic->buffered += totals->buffered;
    traffic->bytes += totals->bytes;
    traffic->time_s += time_s;
    tiny->calls += tiny_calls;
    /* Times are not kept by size. Among large accesses, a tiny one costs about as much as a page.
     */
    if (totals->bytes)
        tiny->time_s += time_s * fmin(1, (double)tiny_calls * 4096 / (double)totals->bytes);
}

static void add_pattern(struct merger *merger, struct file_traffic *traffic,
                        const struct io_pattern *pattern, double time_s)
{
    traffic->runs += pattern->runs;
    traffic->strides += pattern->strides;
    file_caller_offer(merger, &traffic->caller, pattern->callpath, time_s);
}

static void add_extent(struct file_row *row, const struct file_record *file)
{
    uint64_t span = file->read_to > file->read_from ? file->read_to - file->read_from : 0;
    row->read_once += span < file->read.bytes ? span : file->read.bytes;
    if (file->read_to > row->read_extent)
        row->read_extent = file->read_to;
}

static void add_metadata(struct merger *merger, struct file_row *row,
                         const struct file_record *file)
{
    double other_s = view_seconds(merger->view, file->other_ticks);
    row->opens += file->opens;
    row->seeks += file->seeks;
    row->syncs += file->syncs;
    row->renames += file->renames;
    row->other_s += other_s;
    file_caller_offer(merger, &row->other_caller, file->other_callpath, other_s);
}

static void add_name_calls(struct merger *merger)
{
    struct name_calls *sums = &merger->profile->name_calls;
    VIEW_EACH (merger->view, file_names, names) {
        double time_s = view_seconds(merger->view, names->ticks);
        sums->calls += names->calls;
        spread_add(&sums->time_s, merger->rank, time_s);
        file_caller_offer(merger, &sums->caller, names->callpath, time_s);
        merger->row->io_s += time_s;
    }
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
        add_metadata(merger, row, file);
        add_pattern(merger, &row->read, &file->reading, read_s);
        add_pattern(merger, &row->written, &file->writing, written_s);
        add_extent(row, file);
        row->in_mpi_s += view_seconds(view, file->in_mpi_ticks);
        row->independent_s += view_seconds(view, file->independent_ticks);
        spread_add(&row->time_s, merger->rank, time_s);
        add_accesses(&row->read, &rank->tiny_reads, &file->read, read_s);
        add_accesses(&row->written, &rank->tiny_writes, &file->written, written_s);
        rank->io_s += fmax(time_s - view_seconds(view, file->in_mpi_ticks), 0);
        rank->io_bytes += file->in_mpi_ticks ? 0 : file->read.bytes + file->written.bytes;
    }
    add_name_calls(merger);
}

static void end(struct merger *merger)
{
    struct profile *profile = merger->profile;
    for (size_t i = 0; i < profile->file_count; i++)
        spread_end(&profile->files[i].time_s, merger->recorded);
    SORT(profile->files, profile->file_count, file_rows_by_time);
    spread_end(&profile->name_calls.time_s, merger->recorded);
    file_stacks_clear(merge_state(merger));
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

/* Ranks work at the same time, so the slowest says how long the data took. */
static struct cell rate(struct cell_at at)
{
    const struct file_row *file = at.row;
    double bytes = (double)file->read.bytes + (double)file->written.bytes;
    return bytes > 0 && file->time_s.max > 0 ? cell_real(bytes / file->time_s.max)
                                             : CELL_IS_UNKNOWN;
}

static struct cell metadata_share(struct cell_at at)
{
    const struct file_row *file = at.row;
    return cell_share(file->other_s, file->time_s.sum);
}

static struct cell pattern(struct cell_at at)
{
    static const char *const words[] = {NULL, "sequential", "strided", "scattered"};
    const struct file_row *file = at.row;
    bool is_written = file->written.bytes >= file->read.bytes;
    return cell_string(words[file_pattern_of(file, is_written ? &file->written : &file->read)]);
}

static struct cell line(struct cell_at at)
{
    const struct frame *frame = file_main_line(at.row);
    if (at.table->format == IN_JSON)
        return frame ? (struct cell){CELL_OBJECT, .rows = frame, sizeof *frame, 1}
                     : CELL_IS_UNKNOWN;
    return frame ? cell_owned_string(frame_phrase(frame)) : CELL_IS_ABSENT;
}

struct line_only {
    struct frame place;
};
static const struct column line_columns[] = {FRAME_KEYS(struct line_only, place), {0}};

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
    {"bytes_per_s", "A second", COMPUTED(CELL_REAL, rate), UNIT_BYTES},
    {"pattern", "Pattern", COMPUTED(CELL_TEXT, pattern)},
    {NULL, "From", COMPUTED(CELL_TEXT, line), .flags = COLUMN_CODE},
    {"where", NULL, COMPUTED(CELL_OBJECT, line), .only = IN_JSON, .inner = line_columns},
    {"seeks", NULL, FIELD(ROW, seeks)},
    {"flushes", NULL, FIELD(ROW, syncs)},
    {"renames", NULL, FIELD(ROW, renames)},
    {"total_metadata_s", NULL, FIELD(ROW, other_s)},
    {NULL, "Meta", COMPUTED(CELL_REAL, metadata_share), UNIT_PART, .width = 5,
     .html_heading = "Metadata"},
    {"time_s", NULL, FIELD(ROW, time_s)},
    {"read_sizes", NULL, COMPUTED(CELL_ROWS, read_sizes), .inner = size_bin_columns},
    {"write_sizes", NULL, COMPUTED(CELL_ROWS, write_sizes), .inner = size_bin_columns},
    {0}};

/* Any view that cannot show all files groups them. The report opens with the usual rows. */
static void list(const struct profile *profile, struct data_table *table)
{
    TABLE_SET_ROWS(table, profile->files, profile->file_count);
    const struct name_calls *names = &profile->name_calls;
    if (names->time_s.sum > profile->wall_s.sum / 1000)
        table->footer = table_own(
            table, xasprintf("  Besides, %" PRIu64 " calls on names, such as stat, took %s in all.",
                             names->calls, text_seconds(names->time_s.sum).text));
    if (table->count <= (table->format == IN_HTML ? USUAL_ROWS : table->most))
        return;
    size_t count;
    struct file_group *groups = file_groups_make(profile, &count);
    for (struct file_group *group = groups; group < groups + count; group++)
        table_own(table, group->label);
    table_own(table, groups);
    TABLE_SET_ROWS(table, groups, count);
}

const struct profile_table files_table = {
    .key = "io",
    .section = "files",
    .title = "Files",
    .if_empty = "No file I/O was recorded.",
    .columns = columns,
    .state_size = sizeof(struct file_stacks),
    .add_rank = add_rank,
    .end = end,
    .find = files_find_faults,
    .if_full = {TABLE_file, "files", "they count as \"(other files)\""},
    .list = list,
};
