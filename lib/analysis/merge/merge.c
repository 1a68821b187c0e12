#include "analysis/tables/merger.h"

#include "analysis/findings/findings.h"
#include "common/memory.h"
#include "common/sort.h"

#include <math.h>

static void add_zones(struct merger *merger)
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

/* Threads can be in MPI and in I/O at once; the parts must still add up to the wall time. */
static void split_wall_time(struct profile *profile, struct rank_row *row)
{
    row->startup_s = fmin(row->startup_s, row->wall_s);
    double left_s = row->wall_s - row->startup_s;
    row->mpi_s = fmin(row->mpi_s, left_s);
    row->waiting_s = fmin(row->waiting_s, row->mpi_s);
    left_s -= row->mpi_s;
    row->io_s = fmin(row->io_s, left_s);
    row->compute_s = left_s - row->io_s;
    row->work_s = fmax(row->work_s - row->io_s, 0);

    spread_add(&profile->compute_s, row->rank, row->compute_s);
    spread_add(&profile->mpi_s, row->rank, row->mpi_s);
    spread_add(&profile->io_s, row->rank, row->io_s);
    spread_add(&profile->startup_s, row->rank, row->startup_s);
}

static struct rank_row *add_row(struct merger *merger)
{
    const struct view *view = merger->view;
    const struct rank_record *rank = &view->rank;
    struct profile *profile = merger->profile;
    struct rank_row *row = APPEND(profile->rank_rows, profile->rank_count);
    *row = (struct rank_row){
        .rank = rank->rank,
        .complete = view_is_complete(view),
        .recorded = rank->flags & RANK_RECORDED,
        .state = rank->state,
        .status = rank->status,
        .host = name_index_keep(&profile->hosts, rank->host),
        .cores = name_index_keep(&profile->texts, rank->cores),
        .wall_s = view_wall_seconds(view),
        .cpu_s = ((double)rank->user_ns + (double)rank->system_ns) / 1e9,
        .queued_s = (double)rank->queued_ns / 1e9,
        .peak_memory_bytes = rank->peak_memory_bytes,
    };
    spread_add(&profile->wall_s, row->rank, row->wall_s);
    spread_add(&profile->cpu_s, row->rank, row->cpu_s);
    spread_add(&profile->peak_memory_bytes, row->rank, (double)row->peak_memory_bytes);

    const char *command = view_text(view, rank->command);
    if (!profile->command || (*command && (row->rank == 0 || !*profile->command))) {
        free(profile->command);
        profile->command = xstrdup(command);
    }
    return row;
}

static int add_rank(const struct view *view, void *context, struct error *err)
{
    struct merger *merger = context;
    const struct merge_options *options = &merger->options;
    if (options->also_visit && options->also_visit(view, options->also_context, err) < 0)
        return -1;
    merger->view = view;
    merger->rank = view->rank.rank;
    merger->row = add_row(merger);
    merge_memory(merger);
    merge_notes(merger);
    if (!merger->row->recorded)
        return 0;

    merger->recorded++;
    merge_code_begin_rank(merger);
    add_zones(merger);
    merge_regions(merger);
    merge_mpi(merger);
    merge_traffic(merger);
    merge_files(merger);
    merge_samples(merger);
    split_wall_time(merger->profile, merger->row);
    return 0;
}

static int by_rank(const void *left, const void *right)
{
    const struct rank_row *a = left, *b = right;
    return SMALLER_FIRST(a->rank, b->rank);
}

static void end_ranks(struct profile *profile)
{
    struct spread *spreads[] = {&profile->wall_s,
                                &profile->compute_s,
                                &profile->mpi_s,
                                &profile->io_s,
                                &profile->startup_s,
                                &profile->cpu_s,
                                &profile->peak_memory_bytes};
    for (size_t i = 0; i < COUNT_OF(spreads); i++)
        spread_end(spreads[i], 0);
    SORT(profile->rank_rows, profile->rank_count, by_rank);
    for (size_t i = 0; i < profile->rank_count; i++)
        if (!profile->rank_rows[i].complete)
            rankset_add(&profile->cut_short, profile->rank_rows[i].rank);
    profile->complete = !profile->missing.range_count && !profile->cut_short.range_count;
    profile->host_count = profile->hosts.count;
}

static void end_merge(struct merger *merger)
{
    end_ranks(merger->profile);
    zone_table_end(&merger->profile->zones);
    merge_memory_end(merger);
    merge_regions_end(merger);
    merge_mpi_end(merger);
    merge_files_end(merger);
    merge_samples_end(merger);
    merge_notes_end(merger);
    merge_code_clear(&merger->code);
    free(merger->zone_rows);
}

struct profile *profile_merge(const struct run_files *run, const struct merge_options *options,
                              struct error *err)
{
    struct merge_options chosen = options ? *options : (struct merge_options){0};
    struct profile *profile = xcalloc(1, sizeof *profile);
    profile->run = xstrdup(run->name);
    profile->start_unix_ns = run->start_unix_ns;
    if (!chosen.symbols)
        chosen.symbols = profile->own_symbols = symbols_open(run->folder);

    struct merger merger = {.profile = profile, .options = chosen, .code.symbols = chosen.symbols};
    struct coverage coverage;
    int status = run_read(run, add_rank, &merger, &coverage, err);
    profile->ranks = coverage.ranks;
    profile->missing = coverage.missing;
    end_merge(&merger);
    if (status < 0) {
        profile_destroy(profile);
        return NULL;
    }
    profile_add_findings(profile);
    return profile;
}
