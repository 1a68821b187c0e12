/* A row for each OpenMP thread, and the finding on cores that no thread used. */
#include "analysis/tables/openmp.h"

#include "common/memory.h"

struct thread_row {
    uint32_t number;
    struct spread busy_s, waiting_s, serial_s;
};

struct unused_cores {
    struct rankset ranks;
    uint32_t cpus, cores, threads;
};

static void weigh_allotment(struct merger *merger)
{
    const double LEAST_S = 1;
    const struct allotment_record *given = VIEW_GET(merger->view, allotment, 1);
    const struct rank_row *row = merger->row;
    double busy_cores = row->cpu_s / row->wall_s,
           used = fmax(fmax(row->threads.count, 1), round(busy_cores));
    if (!given || row->wall_s - row->startup_s < LEAST_S || used > given->cores / 2.0)
        return;
    struct unused_cores *unused = merge_state(merger);
    rankset_add(&unused->ranks, merger->rank);
    unused->cpus = given->cpus;
    unused->cores = given->cores;
    unused->threads = used > unused->threads ? (uint32_t)used : unused->threads;
}

static void add_rank(struct merger *merger)
{
    const struct view *view = merger->view;
    const struct thread_totals *totals = &merger->row->threads;
    weigh_allotment(merger);
    if (totals->count < 2)
        return;
    double *busy_s = xcalloc(totals->count, sizeof *busy_s);
    VIEW_EACH (view, openmp_share, share) {
        const struct openmp_region_record *region = VIEW_GET(view, openmp_region, share->region);
        if (region && share->number < totals->count)
            busy_s[share->number] +=
                region->has_tasks ? openmp_region_s(view, region) : openmp_busy_s(view, share);
    }
    double serial_s = fmax(merger->row->useful_s - totals->parallel_s, 0);
    for (uint32_t number = 0; number < totals->count; number++) {
        struct thread_row *row = merge_row(merger, number, 0);
        row->number = number;
        spread_add(&row->busy_s, merger->rank, busy_s[number] + (number ? 0 : serial_s));
        spread_add(&row->waiting_s, merger->rank, fmax(totals->parallel_s - busy_s[number], 0));
        spread_add(&row->serial_s, merger->rank, number ? serial_s : 0);
    }
    free(busy_s);
}

static void find_unused_cores(struct profile *profile, const struct merged_table *merged)
{
    const struct unused_cores *unused = merged->state;
    if (!unused || rankset_size(&unused->ranks) < (int64_t)profile->rank_count)
        return;
    struct finding finding = {"unused_cores",
                              .stake_s = profile->working_s *
                                         (1 - (double)unused->threads / unused->cores)};
    rankset_add_all(&finding.ranks, &unused->ranks);
    profile_add_finding(
        profile, finding,
        "Cores were paid for and never used: each rank was given %u, but ran %u "
        "thread%s. Set OMP_NUM_THREADS=%u if the program has threads. Otherwise ask "
        "for --cpus-per-task=%u, unless you need those cores' memory.",
        unused->cores, unused->threads, unused->threads == 1 ? "" : "s", unused->cores,
        unused->threads * (unused->cpus / unused->cores));
}

static void clear(struct merged_table *merged)
{
    if (merged->state)
        rankset_clear(&((struct unused_cores *)merged->state)->ranks);
}

#define ROW struct thread_row
static const struct column columns[] = {
    {"thread", "Thread", FIELD(ROW, number), .flags = COLUMN_NAME},
    {"busy_s", "Working", FIELD(ROW, busy_s), UNIT_SECONDS},
    {"waiting_s", "Waiting", FIELD(ROW, waiting_s), UNIT_SECONDS},
    {"serial_s", "Idle", FIELD(ROW, serial_s), UNIT_SECONDS},
    {0}};

const struct profile_table threads_table = {
    .key = "threads",
    .section = "threads",
    .title = "OpenMP threads",
    .if_empty = "No parallel region ran on more than one thread.",
    .report_lead =
        "A thread waits inside parallel regions, and is idle while thread 0 runs serial code.",
    .columns = columns,
    .row_size = sizeof(ROW),
    .state_size = sizeof(struct unused_cores),
    .add_rank = add_rank,
    .find = find_unused_cores,
    .clear = clear,
    .if_full = {TABLE_openmp_share, "threads' parts in OpenMP regions",
                "those ranks' threads are not counted"},
};
