/* Parallel regions by their line, and the findings on threads that wait inside them. */
#include "analysis/tables/openmp.h"

#include "common/memory.h"

#include <math.h>

/* The idle times are summed over threads. */
struct parallel_row {
    struct frame place;
    uint64_t calls;
    uint32_t threads;
    bool has_tasks;
    struct spread time_s, imbalance_s, synchronisation_s;
    int32_t busiest; /* the thread, on the rank with the most imbalance */
    double most_imbalance_s, busiest_ratio;
};

struct team {
    uint32_t size, busiest;
    double busy_s, most_busy_s;
};

static struct team *gather_teams(const struct view *view, uint32_t *largest)
{
    enum { MOST_THREADS = 1 << 16 };
    struct team *teams = xcalloc(VIEW_COUNT(view, openmp_region), sizeof *teams);
    VIEW_EACH (view, openmp_share, share) {
        const struct openmp_region_record *region = VIEW_GET(view, openmp_region, share->region);
        if (!region || share->number >= MOST_THREADS)
            continue;
        struct team *team = &teams[share->region - 1];
        double busy_s = openmp_busy_s(view, share);
        team->size = share->number < team->size ? team->size : share->number + 1;
        team->busy_s += busy_s;
        if (busy_s > team->most_busy_s)
            team->most_busy_s = busy_s, team->busiest = share->number;
        *largest = team->size > *largest ? team->size : *largest;
    }
    return teams;
}

static void add_region(struct merger *merger, const struct openmp_region_record *region,
                       const struct team *team)
{
    struct thread_totals *totals = &merger->row->threads;
    struct parallel_row *row = merge_row_at(merger, region->code);
    double time_s = openmp_region_s(merger->view, region);
    double most_s = region->has_tasks ? time_s : team->most_busy_s;
    double busy_s = region->has_tasks ? team->size * time_s : team->busy_s;
    /* Threads that a smaller team leaves out have no work either. */
    double imbalance_s = fmax(totals->count * most_s - busy_s, 0);
    double synchronisation_s = totals->count * (time_s - most_s);
    totals->parallel_s += time_s;
    totals->imbalance_s += imbalance_s;
    totals->synchronisation_s += synchronisation_s;
    row->calls += region->calls;
    row->threads = team->size > row->threads ? team->size : row->threads;
    row->has_tasks |= region->has_tasks;
    spread_add(&row->time_s, merger->rank, time_s);
    spread_add(&row->imbalance_s, merger->rank, imbalance_s);
    spread_add(&row->synchronisation_s, merger->rank, synchronisation_s);
    if (imbalance_s > row->most_imbalance_s) {
        row->most_imbalance_s = imbalance_s;
        row->busiest = (int32_t)team->busiest;
        row->busiest_ratio = most_s * totals->count / busy_s;
    }
}

static void add_rank(struct merger *merger)
{
    const struct view *view = merger->view;
    if (!VIEW_COUNT(view, openmp_region) || view->tables[TABLE_openmp_share].dropped)
        return;
    uint32_t largest = 0;
    struct team *teams = gather_teams(view, &largest);
    merger->row->threads.count = largest;
    VIEW_EACH (view, openmp_region, region)
        if (largest > 1 && region->calls)
            add_region(merger, region, &teams[VIEW_ID(view, openmp_region, region) - 1]);
    free(teams);
}

static void end(struct merger *merger)
{
    const struct parallel_row *rows = merger->merged->rows;
    for (size_t i = 0; i < merger->merged->count; i++)
        if (rows[i].has_tasks) {
            *APPEND(merger->profile->notes, merger->profile->note_count) = xstrdup(
                "Threads' idle time is not known in regions that make tasks, and counts as work.");
            return;
        }
}

static void report_imbalance(struct profile *profile, const struct parallel_row *row,
                             struct finding finding, const char *place)
{
    finding.kind = "thread_imbalance";
    profile_add_finding(profile, finding,
                        "Threads have uneven work in the parallel region in %s: thread %d has %.1f "
                        "times the average, and the others wait for it. Split the work evenly, or "
                        "try schedule(dynamic).",
                        place, row->busiest, row->busiest_ratio);
}

static void report_synchronisation(struct profile *profile, const struct parallel_row *row,
                                   struct finding finding, const char *place)
{
    const double SHORT_S = 20e-6;
    double each_s = row->time_s.sum / (double)row->calls;
    finding.kind = "thread_synchronisation";
    profile_add_finding(profile, finding,
                        "Threads wait for each other in the parallel region in %s, which lasts %s "
                        "each time. %s",
                        place, text_seconds(each_s).text,
                        each_s < SHORT_S ? "That is too short to be worth starting the threads: "
                                           "parallelise an outer loop instead."
                                         : "They take turns at its barriers or critical sections: "
                                           "use fewer of them, nowait, or a reduction.");
}

/* For one kind of waiting, at OFFSET in the rows: all regions' stake, under the worst one's name.
 */
static void find_waiting(struct profile *profile, const struct merged_table *merged, size_t offset,
                         void (*report)(struct profile *, const struct parallel_row *,
                                        struct finding, const char *))
{
    const struct parallel_row *rows = merged->rows, *worst = rows;
#define IDLE(row) ((const struct spread *)((const char *)(row) + offset))
    double idle_s = 0, threads = 0;
    for (const struct parallel_row *row = rows; row < rows + merged->count; row++) {
        idle_s += IDLE(row)->sum;
        worst = IDLE(row)->sum > IDLE(worst)->sum ? row : worst;
    }
    for (size_t i = 0; i < profile->rank_count; i++)
        threads += fmax(profile->rank_rows[i].threads.count, 1);
    struct finding finding = {.where = &worst->place, .stake_s = idle_s / threads};
    if (!openmp_stake_matters(profile, finding.stake_s))
        return;
    rankset_add(&finding.ranks, IDLE(worst)->max_rank);
#undef IDLE
    char *place = frame_phrase(&worst->place);
    report(profile, worst, finding, place);
    free(place);
}

static void find(struct profile *profile, const struct merged_table *merged)
{
    /* A thread that waits for a core keeps the others waiting, whatever the program does. */
    double queued_s = 0;
    for (size_t i = 0; i < profile->rank_count; i++)
        queued_s += profile->rank_rows[i].span_queued_s;
    if (!merged->count)
        return;
    find_waiting(profile, merged, offsetof(struct parallel_row, imbalance_s), report_imbalance);
    if (queued_s < 0.1 * profile->wall_s.sum)
        find_waiting(profile, merged, offsetof(struct parallel_row, synchronisation_s),
                     report_synchronisation);
}

static struct cell unless_tasks(struct cell_at at)
{
    return ((const struct parallel_row *)at.row)->has_tasks ? CELL_IS_UNKNOWN : cell_of_field(at);
}

#define ROW struct parallel_row
static const struct column columns[] = {
    FRAME_COLUMNS(ROW, place, "Region"),
    {"time_s", "", FIELD(ROW, time_s), UNIT_SECONDS, COLUMN_MAIN | COLUMN_BALANCE},
    {"calls", "Calls", FIELD(ROW, calls), .flags = COLUMN_CALLS},
    {"threads", "Threads", FIELD(ROW, threads), .width = 7},
    {"imbalance_s", "Imbalance", FIELD_VIA(ROW, imbalance_s, unless_tasks), UNIT_SECONDS},
    {"synchronisation_s", "Barriers", FIELD_VIA(ROW, synchronisation_s, unless_tasks),
     UNIT_SECONDS},
    {0}};

const struct profile_table parallel_regions_table = {
    .key = "parallel_regions",
    .section = "openmp",
    .title = "OpenMP regions",
    .if_empty = "No parallel region ran on more than one thread.",
    .report_lead = "The last two are idle time, summed over a rank's threads: for want of work, "
                   "and at barriers and critical sections beyond that.",
    .columns = columns,
    .compared = {.kind = "parallel_region"},
    .row_size = sizeof(ROW),
    .add_rank = add_rank,
    .end = end,
    .find = find,
    .if_full = {TABLE_openmp_region, "OpenMP regions", "their time counts as serial code"},
};
