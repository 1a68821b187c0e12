/* The efficiency of each zone's own time, and of each region with those inside it, on the thread
 * that started MPI. */
#include "analysis/tables/waits.h"

#include "analysis/tables/mpi_place.h"
#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

struct part_row {
    const char *name, *kind;
    struct spread time_s, useful_s;
    double ideal_wait_s, unseen_s; /* of all ranks */
    struct efficiency efficiency;
};

/* A part's time at one of the replay's sites. */
struct part_site {
    uint32_t part, site;
    double time_s;
};

struct state {
    struct pair_index ids;
    struct part_site *sites;
    size_t site_count;
};

static struct part_row *part_of(struct merger *merger, const char *name, bool is_region)
{
    struct part_row *row = merge_row(merger, (uintptr_t)name, is_region);
    row->name = name;
    row->kind = is_region ? "region" : "zone";
    return row;
}

static struct part_row *zone_part(struct merger *merger, uint32_t id)
{
    uint32_t row = VIEW_GET(merger->view, zone, id) ? merger->zone_rows[id - 1] : INDEX_ABSENT;
    return row == INDEX_ABSENT ? NULL
                               : part_of(merger, merger->profile->zones.rows[row].name, false);
}

static void add_time(const struct merger *merger, struct part_row *part, double time_s)
{
    spread_add(&part->time_s, merger->rank, time_s);
    spread_add(&part->useful_s, merger->rank, time_s);
}

static void add_calls(struct merger *merger, struct part_row *part, const struct mpi_record *record)
{
    double time_s = view_seconds(merger->view, record->ticks);
    if (mpi_call_info(record->call)->kind == KIND_LIFECYCLE) {
        add_time(merger, part, -time_s);
        return;
    }
    spread_add(&part->useful_s, merger->rank, -time_s);
    if (!merger->waits || record->call >= CALL_COUNT)
        return;
    struct state *state = merge_state(merger);
    uint32_t site =
        pair_index_find(&merger->waits->site_ids,
                        merge_mpi_place(merger, record->site, record->call).key, record->call);
    uint32_t row = (uint32_t)(part - (struct part_row *)merger->merged->rows);
    uint32_t id = pair_index_add(&state->ids, row, site);
    if (id == state->site_count)
        *APPEND(state->sites, state->site_count) = (struct part_site){row, site, 0};
    state->sites[id].time_s += time_s;
}

static void add_regions(struct merger *merger)
{
    const struct view *view = merger->view;
    const uint32_t *rows = merger->regions.rows;
    VIEW_EACH (view, region, region) {
        uint32_t id = VIEW_ID(view, region, region);
        if (rows[id] != rows[region->parent < id ? region->parent : 0])
            add_time(merger, part_of(merger, merger->profile->regions[rows[id]].path, true),
                     view_seconds(view, region->ticks) +
                         (region->opened ? view_seconds_since(view, region->opened) : 0));
    }
}

static void add_rank(struct merger *merger)
{
    const struct view *view = merger->view;
    const struct region_row *regions = merger->profile->regions;
    uint32_t thread = merge_mpi_thread(view);
    struct part_row *part;
    if (view->rank.ranks < 2 || !(VIEW_COUNT(view, zone) || VIEW_COUNT(view, region)))
        return;
    VIEW_EACH (view, zone, zone) {
        if (zone->thread == thread && (part = zone_part(merger, VIEW_ID(view, zone, zone))))
            add_time(merger, part, view_zone_time(view, zone).exclusive_s);
    }
    add_regions(merger);
    VIEW_EACH (view, mpi, record) {
        if (record->thread != thread || mpi_call_info(record->call)->kind == KIND_FILE)
            continue;
        if ((part = zone_part(merger, record->zone)))
            add_calls(merger, part, record);
        uint32_t row =
            VIEW_GET(view, region, record->region) ? merger->regions.rows[record->region] : 0;
        for (; row && row != INDEX_ABSENT; row = regions[row].parent)
            add_calls(merger, part_of(merger, regions[row].path, true), record);
    }
}

/* A site is taken to wait for the same share of its time in every part. */
static void add_waits(const struct merger *merger, const struct state *state)
{
    struct part_row *rows = merger->merged->rows;
    for (const struct part_site *at = state->sites; at < state->sites + state->site_count; at++) {
        const struct wait_row *site =
            at->site == INDEX_ABSENT ? NULL : &merger->waits->sites[at->site];
        if (site && isfinite(site->ideal_s / site->time_s))
            rows[at->part].ideal_wait_s += at->time_s * site->ideal_s / site->time_s;
        else
            rows[at->part].unseen_s += at->time_s;
    }
}

static void end(struct merger *merger)
{
    const struct efficiency *whole = &merger->profile->efficiency;
    struct part_row *rows = merger->merged->rows;
    if (isnan(whole->factors[FACTOR_PARALLEL]))
        merger->merged->count = 0;
    if (whole->method && merger->merged->state)
        add_waits(merger, merger->merged->state);
    for (struct part_row *row = rows; row < rows + merger->merged->count; row++) {
        spread_end(&row->time_s, merger->recorded);
        spread_end(&row->useful_s, merger->recorded);
        struct efficiency *efficiency = &row->efficiency;
        *efficiency = efficiency_unknown();
        efficiency->cores = whole->cores;
        efficiency->span_s = fmax(row->time_s.max, 0);
        efficiency->mean_useful_s = fmax(row->useful_s.avg, 0);
        efficiency->most_useful_s = fmax(row->useful_s.max, 0);
        efficiency_of_ranks(efficiency);
        double moving_s =
            row->time_s.sum - row->useful_s.sum - row->ideal_wait_s - row->unseen_s / 2;
        if (whole->method && row->unseen_s <= MOST_UNSEEN_SHARE * row->time_s.sum)
            efficiency_split(efficiency, efficiency->span_s - moving_s / merger->recorded);
    }
}

static void clear(struct merged_table *merged)
{
    struct state *state = merged->state;
    if (state) {
        pair_index_clear(&state->ids);
        free(state->sites);
    }
}

static struct cell lost_hours(struct cell_at at)
{
    return cell_real(((const struct part_row *)at.row)->efficiency.lost_s[FACTOR_PARALLEL] / 3600);
}

#define ROW struct part_row
#define FACTOR(name) FIELD(ROW, efficiency.factors[FACTOR_##name]), UNIT_SHARE
static const struct column columns[] = {
    {"name", "Zone or region", FIELD(ROW, name), .flags = COLUMN_NAME | COLUMN_CODE},
    {"kind", NULL, FIELD(ROW, kind)},
    {"time_s", "Time", FIELD(ROW, efficiency.span_s), UNIT_SECONDS, COLUMN_MAIN},
    {"parallel", "Efficiency", FACTOR(PARALLEL)},
    {"load_balance", "Balance", FACTOR(LOAD_BALANCE)},
    {"communication", NULL, FACTOR(COMMUNICATION)},
    {"serialisation", "Serialisation", FACTOR(SERIALISATION)},
    {"transfer", "Transfer", FACTOR(TRANSFER)},
    {"lost_core_hours", "Core-hours lost", COMPUTED(CELL_REAL, lost_hours), .format = "%.3g"},
    {0}};

const struct profile_table part_efficiency_table = {
    .key = "zone_efficiency",
    .section = "zone-efficiency",
    .title = "Efficiency of zones and regions, between ranks",
    .if_empty = "No zones or regions were recorded on several ranks.",
    .columns = columns,
    .row_size = sizeof(struct part_row),
    .state_size = sizeof(struct state),
    .add_rank = add_rank,
    .end = end,
    .clear = clear,
};
