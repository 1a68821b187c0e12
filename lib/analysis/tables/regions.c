/* MPI_Pcontrol's regions, matched across ranks by their names from the outermost in. */
#include "analysis/tables/merger.h"

#include "analysis/profile/order.h"
#include "common/memory.h"
#include "common/sort.h"

#include <math.h>
#include <string.h>

enum { OUTSIDE = 0, LONGEST_PATH = 1000 }; /* OUTSIDE is NO_REGION's row */

/* Past the limit, a new region is taken for the one around it. */
static uint32_t find_region(struct merger *merger, uint32_t parent, const char *name)
{
    struct profile *profile = merger->profile;
    if (profile->region_count == REGION_LIMIT) {
        uint32_t text = name_index_find(&profile->texts, name);
        uint32_t id = pair_index_find(&merger->regions.regions, text, parent);
        merger->regions.full |= id == INDEX_ABSENT;
        return id != INDEX_ABSENT ? id : parent != INDEX_ABSENT ? parent : OUTSIDE;
    }
    uint32_t text = name_index_add(&profile->texts, name);
    uint32_t id = pair_index_add(&merger->regions.regions, text, parent);
    if (id < profile->region_count)
        return id;

    struct region_row row = {.name = profile->texts.names[text], .parent = parent};
    row.path = row.name;
    if (parent != INDEX_ABSENT) {
        char *path = xasprintf("%.*s/%s", LONGEST_PATH, profile->regions[parent].path, name);
        row.path = name_index_keep(&profile->texts, path);
        row.depth = profile->regions[parent].depth + 1;
        free(path);
    }
    *APPEND(profile->regions, profile->region_count) = row;
    return id;
}

void merge_regions(struct merger *merger)
{
    const struct view *view = merger->view;
    struct profile *profile = merger->profile;
    uint32_t *rows = merger->regions.rows =
        xreallocarray(merger->regions.rows, (size_t)VIEW_COUNT(view, region) + 1, sizeof *rows);
    rows[0] = profile->region_count ? OUTSIDE : find_region(merger, INDEX_ABSENT, NO_REGION);

    double outside_s = merger->row->wall_s;
    VIEW_EACH (view, region, region) {
        uint32_t id = VIEW_ID(view, region, region);
        uint32_t parent = rows[region->parent < id ? region->parent : 0];
        const char *name = view_text(view, region->name);
        rows[id] = !*name ? parent : find_region(merger, parent ? parent : INDEX_ABSENT, name);
        if (rows[id] == parent)
            continue;
        double time_s = view_seconds(view, region->ticks) +
                        (region->opened ? view_seconds_since(view, region->opened) : 0);
        profile->regions[rows[id]].entries += region->entries;
        spread_add(&profile->regions[rows[id]].wall_s, merger->rank, time_s);
        outside_s -= parent == OUTSIDE ? time_s : 0;
    }
    profile->regions[OUTSIDE].entries++;
    spread_add(&profile->regions[OUTSIDE].wall_s, merger->rank, fmax(outside_s, 0));
}

void merge_region_calls(struct merger *merger, const struct mpi_record *record)
{
    struct profile *profile = merger->profile;
    struct region_merge *regions = &merger->regions;
    uint32_t region =
        regions->rows[VIEW_GET(merger->view, region, record->region) ? record->region : 0];
    uint32_t id = pair_index_add(&regions->calls, region, record->call);
    if (id == profile->region_call_count)
        *APPEND(profile->region_calls, profile->region_call_count) =
            (struct region_call){.name = mpi_call_info(record->call)->name, .region = region};
    merge_mpi_totals(&profile->region_calls[id].totals, merger, record);
    spread_add(&profile->regions[region].mpi_s, merger->rank,
               view_seconds(merger->view, record->ticks));
}

static int by_region_and_time(const void *left, const void *right)
{
    const struct region_call *a = left, *b = right;
    int order = SMALLER_FIRST(a->region, b->region);
    order = order ? order : merge_mpi_order(&a->totals, &b->totals);
    return order ? order : strcmp(a->name, b->name);
}

/* Returns where each row went, for the caller to free. */
static uint32_t *nest_rows(struct profile *profile)
{
    size_t count = profile->region_count;
    struct branch *branches = xcalloc(count, sizeof *branches);
    for (size_t i = 0; i < count; i++)
        branches[i] = (struct branch){profile->regions[i].parent,
                                      i == OUTSIDE ? INFINITY : profile->regions[i].wall_s.sum};
    uint32_t *positions = order_depth_first(branches, (uint32_t)count);
    struct region_row *rows = xcalloc(count, sizeof *rows);
    for (size_t i = 0; i < count; i++) {
        struct region_row *row = &rows[positions[i]];
        *row = profile->regions[i];
        row->parent = row->parent == INDEX_ABSENT ? INDEX_ABSENT : positions[row->parent];
    }
    free(branches);
    free(profile->regions);
    profile->regions = rows;
    return positions;
}

static void end(struct merger *merger)
{
    struct profile *profile = merger->profile;
    struct region_merge *regions = &merger->regions;
    for (size_t i = 0; i < profile->region_count; i++) {
        spread_end(&profile->regions[i].wall_s, merger->recorded);
        spread_end(&profile->regions[i].mpi_s, merger->recorded);
    }
    uint32_t *positions = nest_rows(profile);
    struct region_call *calls = profile->region_calls;
    for (size_t i = 0; i < profile->region_call_count; i++) {
        spread_end(&calls[i].totals.time_s, merger->recorded);
        calls[i].region = positions[calls[i].region];
    }
    SORT(calls, profile->region_call_count, by_region_and_time);
    for (size_t i = profile->region_call_count; i-- > 0;) {
        profile->regions[calls[i].region].calls = &calls[i];
        profile->regions[calls[i].region].call_count++;
    }
    free(positions);
    free(regions->rows);
    pair_index_clear(&regions->regions);
    pair_index_clear(&regions->calls);
}

static const struct column call_columns[] = {
    {"name", NULL, FIELD(struct region_call, name), .flags = COLUMN_NAME},
    MPI_TOTALS_COLUMNS(struct region_call),
    {0}};

static struct cell calls_in(struct cell_at at)
{
    const struct region_row *region = at.row;
    return cell_rows(ROWS(region->calls, region->call_count));
}

static struct cell zones_in(struct cell_at at)
{
    const struct zone_table *zones = &((const struct region_row *)at.row)->zones;
    return zones->count ? cell_rows(ROWS(zones->rows, zones->count)) : CELL_IS_ABSENT;
}

static struct cell mpi_share(struct cell_at at)
{
    const struct region_row *region = at.row;
    return cell_share(region->mpi_s.sum, region->wall_s.sum);
}

static struct cell match(struct cell_at at)
{
    return profile_has_regions(at.table->context) ? cell_of_field(at) : CELL_IS_UNKNOWN;
}

#define ROW struct region_row
static const struct column columns[] = {
    {"name", NULL, FIELD(ROW, name), .flags = COLUMN_NAME},
    {"path", "Region", FIELD(ROW, path), .flags = COLUMN_PLACE | COLUMN_CODE},
    {NULL, NULL, FIELD_VIA(ROW, path, match), .flags = COLUMN_MATCH},
    {"wall_s", "", FIELD(ROW, wall_s), UNIT_SECONDS, COLUMN_MAIN},
    {"entries", "Entries", FIELD(ROW, entries), .flags = COLUMN_CALLS},
    {"mpi_s", NULL, FIELD(ROW, mpi_s), .only = IN_JSON},
    {NULL, "In MPI", COMPUTED(CELL_REAL, mpi_share), UNIT_SHARE},
    {"mpi", NULL, COMPUTED(CELL_ROWS, calls_in), .inner = call_columns, "region_mpi"},
    {"zones", NULL, COMPUTED(CELL_ROWS, zones_in), .inner = zone_columns, "region_zones"},
    {0}};

/* Text has each region's calls below it, so that one of its lines is either. */
struct text_line {
    const char *label;
    const struct spread *time_s;
    uint64_t calls;
    const uint64_t *bytes_sent; /* NULL for a region */
};

static struct cell line_time(struct cell_at at)
{
    return (struct cell){CELL_SPREAD, .spread = ((const struct text_line *)at.row)->time_s};
}

static struct cell line_sent(struct cell_at at)
{
    const struct text_line *line = at.row;
    return line->bytes_sent ? cell_count(*line->bytes_sent) : CELL_IS_ABSENT;
}

static const struct column line_columns[] = {
    {NULL, "Region", FIELD(struct text_line, label)},
    {NULL, "", COMPUTED(CELL_SPREAD, line_time), UNIT_SECONDS, COLUMN_MAIN},
    {NULL, "Calls", FIELD(struct text_line, calls)},
    {NULL, "Sent", COMPUTED(CELL_COUNT, line_sent), UNIT_BYTES},
    {0}};

static void list(const struct profile *profile, struct data_table *table)
{
    enum { USUAL_CALLS = 3 };
    bool for_people = table->format & (IN_TEXT | IN_HTML);
    TABLE_SET_ROWS(table, profile->regions,
                   for_people && !profile_has_regions(profile) ? 0 : profile->region_count);
    if (table->format != IN_TEXT)
        return;
    table_cut(table);
    struct text_line *lines = NULL;
    size_t count = 0, most_calls = table->most == USUAL_ROWS ? USUAL_CALLS : table->most;
    for (size_t i = 0; i < table->count; i++) {
        const struct region_row *region = &profile->regions[i];
        char *label = xasprintf("%s, with %s in MPI", region->path,
                                text_share(region->mpi_s.sum, region->wall_s.sum).text);
        *APPEND(lines, count) =
            (struct text_line){table_own(table, label), &region->wall_s, region->entries};
        for (size_t j = 0; j < region->call_count && j < most_calls; j++) {
            const struct mpi_totals *totals = &region->calls[j].totals;
            *APPEND(lines, count) =
                (struct text_line){table_own(table, xasprintf("    %s", region->calls[j].name)),
                                   &totals->time_s, totals->calls, &totals->bytes_sent};
        }
    }
    table_own(table, lines);
    TABLE_SET_ROWS(table, lines, count);
    table->columns = line_columns;
    table->most = count;
}

/* merge_mpi adds each rank's regions, since its calls need them first. */
const struct profile_table regions_table = {
    .key = "regions",
    .section = "regions",
    .title = "Regions (an MPI call is counted only in the innermost region)",
    .if_empty = "No MPI_Pcontrol regions were recorded.",
    .report_title = "Regions",
    .columns = columns,
    .compared = {"region", "Regions", 5},
    .end = end,
    .if_full = {TABLE_region, "regions", "their calls are counted in the region around them"},
    .list = list,
};
