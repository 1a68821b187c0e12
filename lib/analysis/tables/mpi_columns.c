/* The tables of MPI by call and by call site, and of calls that had not returned. */
#include "analysis/tables/merger.h"

#include "common/memory.h"

#include <stdlib.h>

/* File accesses are not timed by size. */
static struct cell size_bin_time(struct cell_at at)
{
    return ((const struct listed_size *)at.row)->time_s < 0 ? CELL_IS_ABSENT : cell_of_field(at);
}

const struct column size_bin_columns[] = {
    {"min_bytes", NULL, FIELD(struct listed_size, least)},
    {"max_bytes", NULL, FIELD(struct listed_size, most)},
    {"calls", NULL, FIELD(struct listed_size, calls)},
    {"total_time_s", NULL, FIELD_VIA(struct listed_size, time_s, size_bin_time)},
    {0}};

static struct cell call_sizes(struct cell_at at)
{
    const struct size_bin *bins = ((const struct call_row *)at.row)->sizes;
    struct listed_size *rows = NULL;
    size_t count = 0;
    for (int i = 0; i < MESSAGE_SIZE_CLASSES; i++)
        if (bins[i].calls)
            *APPEND(rows, count) = (struct listed_size){
                (1LL << i) / 2, i + 1 < MESSAGE_SIZE_CLASSES ? (1LL << i) - 1 : -1, bins[i].calls,
                bins[i].time_s};
    struct cell cell = cell_rows(ROWS(rows, count));
    cell.owned = rows;
    return cell;
}

static const struct column call_columns[] = {
    {"name", "Call", FIELD(struct call_row, name), .flags = COLUMN_NAME},
    MPI_TOTALS_COLUMNS(struct call_row),
    {NULL, "Received", FIELD(struct call_row, totals.bytes_received), UNIT_BYTES, .only = IN_HTML},
    {"sizes", NULL, COMPUTED(CELL_ROWS, call_sizes), .inner = size_bin_columns},
    {0}};

static void list_calls(const struct profile *profile, struct data_table *table)
{
    TABLE_SET_ROWS(table, profile->calls, profile->call_count);
    /* There are few enough kinds of call that twice the usual rows mostly shows them all. */
    if (table->most == USUAL_ROWS)
        table->most *= 2;
}

const struct profile_table calls_table = {
    .key = "mpi",
    .section = "mpi",
    .title = "MPI calls",
    .if_empty = "No MPI calls were recorded.",
    .report_title = "By call",
    .columns = call_columns,
    .compared = {"mpi", NULL, 3},
    .add_rank = merge_mpi,
    .end = merge_mpi_end,
    .if_full = {TABLE_mpi, "MPI records",
                "some calls have no site, size or zone, or were not counted"},
    .list = list_calls,
};

static struct cell site_label(struct cell_at at)
{
    return cell_owned_string(profile_site_label(at.row));
}

static struct cell site_match(struct cell_at at)
{
    struct cell function = frame_match_cell(at);
    char *text = xasprintf("%s from %s", ((const struct site_row *)at.row)->name, function.text);
    free(function.owned);
    return cell_owned_string(text);
}

#define ROW struct site_row
static const struct column site_columns[] = {
    {"name", "Call", FIELD(ROW, name), .flags = COLUMN_NAME, ~IN_TEXT},
    {NULL, "From", FRAME_AT(ROW, place, CELL_TEXT, frame_phrase_cell),
     .flags = COLUMN_PLACE | COLUMN_CODE, IN_HTML},
    {NULL, "Site", COMPUTED(CELL_TEXT, site_label), .only = IN_TEXT},
    {NULL, NULL, FRAME_AT(ROW, place, CELL_TEXT, site_match), .flags = COLUMN_MATCH},
    MPI_TOTALS_COLUMNS(ROW),
    FRAME_KEYS(ROW, place),
    {0}};

static void list_sites(const struct profile *profile, struct data_table *table)
{
    TABLE_SET_ROWS(table, profile->sites, profile->site_count);
}

const struct profile_table sites_table = {
    .key = "sites",
    .section = "sites",
    .title = "Call sites",
    .if_empty = "No call sites were recorded.",
    .report_title = "By call site",
    .columns = site_columns,
    .compared = {"site", NULL, 4},
    .list = list_sites,
};

static const struct column pending_columns[] = {
    {"name", NULL, FIELD(struct pending_call, name)},
    FRAME_KEYS(struct pending_call, place),
    {"ranks", NULL, FIELD(struct pending_call, ranks)},
    {"longest_call_s", NULL, FIELD(struct pending_call, longest_s)},
    {0}};

static void list_pending(const struct profile *profile, struct data_table *table)
{
    TABLE_SET_ROWS(table, profile->pending, profile->pending_count);
}

const struct profile_table in_progress_table = {
    .key = "in_progress", .columns = pending_columns, .list = list_pending};
