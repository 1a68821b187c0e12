/* Zones. In text, this table follows TinyProfiler's two, and has only their time in MPI. */
#include "analysis/tables/merger.h"

#include "common/memory.h"

static void add_rank(struct merger *merger)
{
    const struct view *view = merger->view;
    struct zone_table *table = &merger->profile->zones;
    zone_table_add_rank(table, merger->rank, merger->row->wall_s);
    merger->zone_rows =
        xreallocarray(merger->zone_rows, VIEW_COUNT(view, zone), sizeof *merger->zone_rows);
    VIEW_EACH (view, zone, zone) {
        uint32_t *row = &merger->zone_rows[VIEW_ID(view, zone, zone) - 1];
        *row = INDEX_ABSENT;
        if (!zone->calls)
            continue;
        struct zone_time time = view_zone_time(view, zone);
        struct rankwise_zone_totals totals = {view_text(view, zone->name), zone->calls,
                                              time.inclusive_s, time.exclusive_s};
        *row = zone_table_add(table, merger->rank, &totals);
        table->rows[*row].open += zone->depth > 0;
    }
}

static void end(struct merger *merger)
{
    zone_table_end(&merger->profile->zones);
    free(merger->zone_rows);
}

static struct cell own_time(struct cell_at at)
{
    const struct zone_row *zone = at.row;
    return tinted_cell(&zone->exclusive_s, zone->mpi_s.sum, 0);
}

static struct cell inclusive_share(struct cell_at at)
{
    return cell_share(((const struct zone_row *)at.row)->inclusive_s.sum, at.table->whole);
}

static struct cell mpi_share(struct cell_at at)
{
    const struct zone_row *zone = at.row;
    return cell_share(zone->mpi_s.sum, zone->exclusive_s.sum);
}

static struct cell mpi_time(struct cell_at at)
{
    const struct zone_row *zone = at.row;
    return (struct cell){CELL_SPREAD, .spread = &zone->mpi_s, .whole = zone->exclusive_s.sum};
}

static struct cell is_open(struct cell_at at)
{
    return (struct cell){CELL_FLAG, .count = ((const struct zone_row *)at.row)->open > 0};
}

#define ROW struct zone_row
const struct column zone_columns[] = {
    {"name", "Zone", FIELD(ROW, name), .flags = COLUMN_NAME | COLUMN_CODE},
    {"exclusive_s", "", COMPUTED(CELL_SPREAD, own_time), UNIT_SECONDS, COLUMN_MAIN | COLUMN_BALANCE,
     ~IN_TEXT},
    {"inclusive_s", NULL, FIELD(ROW, inclusive_s)},
    {NULL, "Inclusive", COMPUTED(CELL_REAL, inclusive_share), UNIT_SHARE, .only = IN_HTML},
    {NULL, "In MPI", COMPUTED(CELL_REAL, mpi_share), UNIT_SHARE, .only = IN_HTML},
    {NULL, "", COMPUTED(CELL_SPREAD, mpi_time), UNIT_SECONDS, COLUMN_MAIN, IN_TEXT},
    {"calls", "Calls", FIELD(ROW, calls), .flags = COLUMN_CALLS, ~IN_TEXT},
    {"mpi_calls", "MPI calls", FIELD(ROW, mpi_calls), .flags = COLUMN_CALLS, ~IN_HTML},
    {"mpi_s", NULL, FIELD(ROW, mpi_s), .flags = COLUMN_SPARSE},
    {"open", NULL, COMPUTED(CELL_FLAG, is_open)},
    {0}};

static void list(const struct profile *profile, struct data_table *table)
{
    const struct zone_table *zones = &profile->zones;
    TABLE_SET_ROWS(table, zones->rows, zones->count);
    if (table->format != IN_TEXT)
        return;
    struct zone_row *rows = NULL;
    size_t count = 0;
    for (size_t i = 0; i < zones->count; i++)
        if (zones->rows[i].mpi_calls && count == table->most)
            table->left_out++;
        else if (zones->rows[i].mpi_calls)
            *APPEND(rows, count) = zones->rows[i];
    table->rows = table_own(table, rows);
    table->count = count;
}

const struct profile_table zones_table = {
    .key = "zones",
    .section = "zones",
    .title = "MPI in zones, as a share of each zone's exclusive time",
    .if_empty = "No zones were recorded.",
    .report_title = "Zones",
    .report_lead = "Sorted by the longest time that any rank spent in the zone itself. Inclusive "
                   "adds the zones inside it. A blue bar means that the time is mostly in MPI. "
                   "Click a heading to sort.",
    .columns = zone_columns,
    .compared = {"zone", "Zones, exclusive", 1},
    .add_rank = add_rank,
    .end = end,
    .if_full = {TABLE_zone, "zone entries", "their time is counted in the zone around them"},
    .list = list,
};
