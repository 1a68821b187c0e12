/* The tables of samples: functions, lines, the call tree, and how the sampling went. */
#include "analysis/tables/merger.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdlib.h>

enum { LONGEST_SOURCE = 100, DEEPEST_INDENT = 80, MOST_COMPARED = 1000 };

/* Overloads have one name, so in text those among the rows shown go by their signatures. */
static struct cell function_name(struct cell_at at)
{
    const struct function_row *rows = at.table->rows, *row = at.row;
    if (at.table->format == IN_TEXT && row->place.signature)
        for (size_t i = 0; i < at.table->count && i < MOST_COMPARED; i++)
            if (&rows[i] != row && rows[i].name == row->name)
                return cell_string(row->place.signature);
    return cell_string(row->name);
}

/* MPI calls are compared in their own table. */
static struct cell function_match(struct cell_at at)
{
    const struct function_row *row = at.row;
    return !row->is_mpi && row->self_s.sum > 0 ? frame_match_cell(at) : CELL_IS_UNKNOWN;
}

static struct cell function_time(struct cell_at at)
{
    const struct function_row *row = at.row;
    return tinted_cell(&row->self_s, row->is_mpi ? row->self_s.sum : 0, row->blocked_s);
}

static struct cell function_total(struct cell_at at)
{
    return cell_share(((const struct function_row *)at.row)->total_s.sum, at.table->whole);
}

static struct cell function_blocked(struct cell_at at)
{
    const struct function_row *row = at.row;
    return cell_share(row->blocked_s, row->self_s.sum);
}

#define ROW struct function_row
static const struct column function_columns[] = {
    {"name", "Function", COMPUTED(CELL_TEXT, function_name), .flags = COLUMN_NAME | COLUMN_CODE},
    {NULL, NULL, FRAME_AT(ROW, place, CELL_TEXT, function_match), .flags = COLUMN_MATCH},
    {"self_s", "", COMPUTED(CELL_SPREAD, function_time), UNIT_SECONDS,
     COLUMN_MAIN | COLUMN_BALANCE},
    {"total_s", NULL, FIELD(ROW, total_s)},
    {NULL, "With callees", COMPUTED(CELL_REAL, function_total), UNIT_SHARE, .only = IN_HTML},
    {"blocked_share", "Blocked", COMPUTED(CELL_REAL, function_blocked), UNIT_PART, .width = 8},
    {NULL, "Total", COMPUTED(CELL_REAL, function_total), UNIT_SHARE, .only = IN_TEXT},
    {"signature", NULL, FIELD(ROW, place.signature)},
    {"file", NULL, FIELD(ROW, place.file)},
    {"module", NULL, FIELD(ROW, place.module), .flags = COLUMN_PLACE},
    {0}};
#undef ROW

static void list_functions(const struct profile *profile, struct data_table *table)
{
    const struct samples *samples = &profile->samples;
    TABLE_SET_ROWS(table, samples->functions, samples->function_count);
    table->whole = samples->time_s.sum;
    table->lead =
        table_own(table, xasprintf("Sorted by the time in the function itself, from %" PRIu64
                                   " samples at %.0f a second.",
                                   samples->taken, samples->achieved_hz));
    if (table->format != IN_TEXT)
        return;
    /* Those that only call others are in the tree. */
    while (table->most != SIZE_MAX && table->count &&
           samples->functions[table->count - 1].self_s.sum == 0)
        table->count--;
    table->title = table_own(
        table, xasprintf("Functions, by their own time: %" PRIu64
                         " samples at %.0f Hz (at most %.0f), %s with a whole stack",
                         samples->taken, samples->achieved_hz, samples->asked_hz,
                         text_share((double)samples->rooted, (double)samples->taken).text));
}

const struct profile_table functions_table = {
    .key = "functions",
    .section = "functions",
    .title = "Functions",
    .if_empty = "No samples were recorded.",
    .columns = function_columns,
    .compared = {"function", "Functions, by their own time", 2},
    .add_rank = merge_samples,
    .end = merge_samples_end,
    .list = list_functions,
};

static struct cell line_name(struct cell_at at)
{
    const struct frame *place = &((const struct line_row *)at.row)->place;
    return cell_owned_string(xasprintf(
        "%s:%d", at.table->format == IN_CSV ? place->file : basename(place->file), place->line));
}

static struct cell line_source(struct cell_at at)
{
    const struct line_row *row = at.row;
    const char *text = row->text ? row->text + strspn(row->text, " \t") : NULL;
    if (at.table->format != IN_TEXT)
        return cell_string(text);
    if (!text && !row->place.function)
        return CELL_IS_ABSENT;
    return cell_owned_string(
        xasprintf("%s%.*s", text ? "" : "in ", LONGEST_SOURCE, text ? text : row->place.function));
}

static struct cell line_time(struct cell_at at)
{
    const struct line_row *row = at.row;
    return tinted_cell(&row->time_s, row->mpi_s, row->blocked_s);
}

static struct cell line_part(struct cell_at at)
{
    return cell_share(cell_of_field(at).real, ((const struct line_row *)at.row)->time_s.sum);
}

#define ROW struct line_row
static const struct column line_columns[] = {
    {NULL, "Line", COMPUTED(CELL_TEXT, line_name), .flags = COLUMN_NAME},
    {NULL, "", COMPUTED(CELL_TEXT, line_source), .flags = COLUMN_CODE, .html_heading = "Source"},
    {NULL, NULL, FIELD(ROW, place.function), .flags = COLUMN_PLACE},
    FRAME_KEYS(ROW, place),
    {"text", NULL, FIELD(ROW, text)},
    {"time_s", "", COMPUTED(CELL_SPREAD, line_time), UNIT_SECONDS, COLUMN_MAIN | COLUMN_BALANCE},
    {"blocked_share", "Blocked", FIELD_VIA(ROW, blocked_s, line_part), UNIT_PART, .only = ~IN_HTML,
     8},
    {"mpi_share", "MPI", FIELD_VIA(ROW, mpi_s, line_part), UNIT_PART, .width = 5,
     .html_heading = "In MPI"},
    {0}};
#undef ROW

static void list_lines(const struct profile *profile, struct data_table *table)
{
    TABLE_SET_ROWS(table, profile->samples.lines, profile->samples.line_count);
    table->whole = profile->samples.time_s.sum;
}

const struct profile_table lines_table = {
    .key = "lines",
    .section = "lines",
    .title = "Lines, each with the time of its calls into MPI and libraries",
    .if_empty = "No samples have a source line. To get lines, build the program with -g.",
    .report_title = "Hot lines",
    .report_lead = "Time in MPI and in libraries is counted on the line that called them.",
    .columns = line_columns,
    .list = list_lines,
};

static struct cell tree_name(struct cell_at at)
{
    const struct tree_entry *entry = at.row;
    const struct profile *profile = at.table->context;
    const char *name = profile->samples.functions[entry->function].name;
    if (at.table->format != IN_TEXT)
        return cell_string(name);
    int indent = entry->depth < DEEPEST_INDENT / 2 ? 2 * (int)entry->depth : DEEPEST_INDENT;
    return cell_owned_string(
        xasprintf("%*s%s%s", indent, "", name,
                  entry->blocked_s > entry->total_s.sum / 2 ? " (blocked)" : ""));
}

/* Of the whole run in text, and of the entry's own total in JSON. */
static struct cell tree_self(struct cell_at at)
{
    const struct tree_entry *entry = at.row;
    return cell_share(entry->self_s,
                      at.table->format == IN_TEXT ? at.table->whole : entry->total_s.sum);
}

#define ROW struct tree_entry
static const struct column tree_columns[] = {
    {"name", "Function", COMPUTED(CELL_TEXT, tree_name), .only = IN_TEXT | IN_JSON},
    {"depth", NULL, FIELD(ROW, depth)},
    {"total_s", "", FIELD(ROW, total_s), UNIT_SECONDS, COLUMN_MAIN, IN_TEXT | IN_JSON},
    {"self_share", "Self", COMPUTED(CELL_REAL, tree_self), UNIT_SHARE, COLUMN_SPARSE,
     IN_TEXT | IN_JSON},
    {0}};

/* Above main, and above a thread's own code, is a chain of frames that only start it. */
static bool only_starts(const struct samples *samples, const struct tree_entry *entry)
{
    const struct function_row *function = &samples->functions[entry->function];
    const struct tree_entry *next = entry + 1;
    return function->place.module &&
           (!function->place.own || (entry->depth == 0 && !function->place.function)) &&
           next < samples->tree + samples->tree_count && next->depth > entry->depth &&
           next->total_s.sum > 0.98 * entry->total_s.sum;
}

static void list_tree(const struct profile *profile, struct data_table *table)
{
    const struct samples *samples = &profile->samples;
    TABLE_SET_ROWS(table, samples->tree, samples->tree_count);
    table->whole = samples->time_s.sum;
    if (table->most == SIZE_MAX)
        return;
    double least_s = profile_tree_least_total(samples, 4 * table->most);
    if (least_s >= table->whole / 1000)
        table->title = table_own(
            table, xasprintf("Call tree, down to %s", text_share(least_s, table->whole).text));
    struct tree_entry *rows = NULL;
    size_t count = 0;
    uint32_t hidden = 0; /* levels at the top of the root at hand */
    for (size_t i = 0; i < samples->tree_count; i++) {
        const struct tree_entry *entry = &samples->tree[i];
        hidden = entry->depth == 0 ? 0 : hidden;
        if (entry->total_s.sum < least_s)
            continue;
        if (entry->depth == hidden && only_starts(samples, entry)) {
            hidden++;
            continue;
        }
        struct tree_entry *row = APPEND(rows, count);
        *row = *entry;
        row->depth = entry->depth > hidden ? entry->depth - hidden : 0;
    }
    table->rows = table_own(table, rows);
    table->most = table->count = count;
}

const struct profile_table tree_table = {
    .key = "tree",
    .section = "tree",
    .title = "Call tree",
    .if_empty = "No samples were recorded.",
    .columns = tree_columns,
    .list = list_tree,
};

static const struct column sampling_columns[] = {
    {"asked_hz", NULL, FIELD(struct samples, asked_hz)},
    {"achieved_hz", NULL, FIELD(struct samples, achieved_hz)},
    {"samples", NULL, FIELD(struct samples, taken)},
    {"whole_stacks", NULL, FIELD(struct samples, rooted)},
    {"dropped", NULL, FIELD(struct samples, lost)},
    {"time_s", NULL, FIELD(struct samples, time_s)},
    {"total_blocked_s", NULL, FIELD(struct samples, blocked_s)},
    {"total_idle_s", NULL, FIELD(struct samples, idle_s)},
    {"total_unplaced_queued_s", NULL, FIELD(struct samples, queued_s)},
    {0}};

static void list_sampling(const struct profile *profile, struct data_table *table)
{
    TABLE_SET_ROWS(table, &profile->samples, table->format == IN_JSON);
}

const struct profile_table sampling_table = {
    .key = "sampling", .columns = sampling_columns, .one_row = true, .list = list_sampling};
