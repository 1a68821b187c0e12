/* The run in periods of equal length. Time in MPI is counted; the rest is split by the samples. */
#include "analysis/tables/history.h"

#include "analysis/tables/merger.h"
#include "common/memory.h"
#include "common/sort.h"

#include <math.h>

static void add_rank(struct merger *merger)
{
    if (VIEW_COUNT(merger->view, moment) &&
        rank_keeps_history(merger->rank, merger->view->rank.ranks))
        merge_history_add(merger, merger->history = merge_state(merger));
}

static struct history_point point_at(const struct rank_history *rank, double at_s)
{
    size_t low = 0, high = rank->point_count - 1;
    while (high - low > 1)
        *(rank->points[(low + high) / 2].at_s <= at_s ? &low : &high) = (low + high) / 2;
    struct history_point a = rank->points[low], b = rank->points[high];
    double part = high > low ? fmin((at_s - a.at_s) / (b.at_s - a.at_s), 1) : 0;
    return (struct history_point){at_s, a.mpi_s + part * (b.mpi_s - a.mpi_s),
                                  a.calls + part * (b.calls - a.calls)};
}

/* Sums over ranks, for one period. */
struct tally {
    double time_s, doing_s[DOING_COUNT];
    double *function_s;
    double ranks, span_s, useful_s, most_useful_s, longest_span_s, calls;
};

static void add_moments(struct tally *tally, const struct rank_history *rank, double start_s,
                        double end_s)
{
    double per_s = (double)rank->moment_count / rank->wall_s, counts[2] = {0};
    const struct history_moment *first = rank->moments + (size_t)(start_s * per_s);
    const struct history_moment *end =
        rank->moments + (size_t)fmin(ceil(end_s * per_s), (double)rank->moment_count);
    double in_call_s = point_at(rank, end_s).mpi_s - point_at(rank, start_s).mpi_s;
    double parts_s[2] = {end_s - start_s - in_call_s, in_call_s};
    for (const struct history_moment *moment = first; moment < end; moment++)
        counts[moment->in_call]++;
    for (const struct history_moment *moment = first; moment < end; moment++) {
        double time_s = parts_s[moment->in_call] / counts[moment->in_call];
        tally->doing_s[moment->activity] += time_s;
        if (moment->function != INDEX_ABSENT)
            tally->function_s[moment->function] += time_s;
    }
    bool in_span = start_s >= rank->span_start_s && end_s <= rank->span_start_s + rank->span_s;
    tally->doing_s[DOING_COMPUTE] += counts[false] > 0 ? 0 : parts_s[false];
    tally->doing_s[in_span ? DOING_MPI : DOING_STARTUP] += counts[true] > 0 ? 0 : parts_s[true];
    tally->time_s += end_s - start_s;
}

static void add_progress(struct tally *tally, const struct rank_history *rank, double start_s,
                         double end_s)
{
    start_s = fmax(start_s, rank->span_start_s);
    end_s = fmax(fmin(end_s, rank->span_start_s + rank->span_s), start_s);
    struct history_point start = point_at(rank, start_s), end = point_at(rank, end_s);
    double useful_s = fmax(end_s - start_s - (end.mpi_s - start.mpi_s), 0);
    tally->ranks++;
    tally->useful_s += useful_s;
    tally->most_useful_s = fmax(tally->most_useful_s, useful_s);
    tally->longest_span_s = fmax(tally->longest_span_s, end_s - start_s);
    tally->calls += end.calls - start.calls;
}

static int by_share(const void *left, const void *right)
{
    const struct period_function *a = left, *b = right;
    int order = LARGER_FIRST(a->share, b->share);
    return order ? order : strcmp(a->name, b->name);
}

static void choose_functions(const struct merge_history *history, const struct tally *tally,
                             struct period_row *row)
{
    struct period_function *seen = NULL;
    size_t count = 0;
    for (size_t i = 0; i < history->function_count; i++)
        if (tally->function_s[i] > 0)
            *APPEND(seen, count) = (struct period_function){history->functions[i].name,
                                                            tally->function_s[i] / tally->time_s};
    SORT(seen, count, by_share);
    for (; row->function_count < count && row->function_count < PERIOD_FUNCTIONS;
         row->function_count++)
        row->functions[row->function_count] = seen[row->function_count];
    free(seen);
}

static void fill_period(const struct merge_history *history, struct period_row *row)
{
    struct tally tally = {.function_s = xcalloc(history->function_count, sizeof(double))};
    for (size_t i = 0; i < history->rank_count; i++) {
        const struct rank_history *rank = &history->ranks[i];
        if (rank->wall_s > row->start_s)
            add_moments(&tally, rank, row->start_s, fmin(row->end_s, rank->wall_s));
        add_progress(&tally, rank, row->start_s, row->end_s);
    }
    for (int i = 0; i < DOING_COUNT; i++)
        row->shares[i] = fmax(tally.doing_s[i], 0) / tally.time_s;
    double span_s =
        tally.longest_span_s > (row->end_s - row->start_s) / 2 ? tally.longest_span_s : (double)NAN;
    row->parallel = tally.useful_s / tally.ranks / span_s;
    row->communication = tally.most_useful_s / span_s;
    row->load_balance = row->parallel / row->communication;
    row->calls_per_s = tally.calls / tally.ranks / span_s;
    choose_functions(history, &tally, row);
    free(tally.function_s);
}

static void end(struct merger *merger)
{
    const double shortest_period_s = 0.02; /* a few samples */
    const struct merge_history *history = merger->history;
    if (!history)
        return;
    double wall_s = 0;
    for (size_t i = 0; i < history->rank_count; i++)
        wall_s = fmax(wall_s, history->ranks[i].wall_s);
    uint32_t count = (uint32_t)fmin(wall_s / shortest_period_s, MOST_PERIODS);
    for (uint32_t i = 0; i < count; i++) {
        struct period_row *row = merge_row(merger, i, 0);
        row->start_s = wall_s * i / count;
        row->end_s = wall_s * (i + 1) / count;
        fill_period(history, row);
    }
}

static void clear(struct merged_table *merged)
{
    if (merged->state)
        merge_history_clear(merged->state);
}

static struct cell functions_in(struct cell_at at)
{
    const struct period_row *row = at.row;
    return cell_rows(ROWS(row->functions, row->function_count));
}

static struct cell hottest(struct cell_at at)
{
    const struct period_row *row = at.row;
    return cell_string(row->function_count ? row->functions[0].name : NULL);
}

static const struct column function_columns[] = {
    {"name", NULL, FIELD(struct period_function, name)},
    {"share", NULL, FIELD(struct period_function, share)},
    {0}};

#define ROW struct period_row
static const struct column columns[] = {
    {"start_s", NULL, FIELD(ROW, start_s)},
    {"end_s", "Until", FIELD(ROW, end_s), UNIT_SECONDS},
    {"compute", "Compute", FIELD(ROW, shares[DOING_COMPUTE]), UNIT_SHARE},
    {"mpi", "MPI", FIELD(ROW, shares[DOING_MPI]), UNIT_SHARE},
    {"io", "I/O", FIELD(ROW, shares[DOING_IO]), UNIT_SHARE},
    {"idle", "Idle", FIELD(ROW, shares[DOING_NOTHING]), UNIT_SHARE},
    {"startup", NULL, FIELD(ROW, shares[DOING_STARTUP])},
    {"parallel", "Efficiency", FIELD(ROW, parallel), UNIT_SHARE},
    {"load_balance", "Balance", FIELD(ROW, load_balance), UNIT_SHARE},
    {"communication", NULL, FIELD(ROW, communication)},
    {"mpi_calls_per_s", NULL, FIELD(ROW, calls_per_s)},
    {"functions", NULL, COMPUTED(CELL_ROWS, functions_in), .only = IN_JSON,
     .inner = function_columns},
    {NULL, "Hottest function", COMPUTED(CELL_TEXT, hottest)},
    {0}};

/* Where there is no room for every period, they are joined. */
static void list(const struct profile *profile, struct data_table *table)
{
    (void)profile;
    if (table->count <= table->most || !table->most)
        return;
    const struct period_row *periods = table->rows;
    struct period_row *rows = table_own(table, xcalloc(table->most, sizeof *rows));
    for (size_t i = 0; i < table->most; i++) {
        size_t first = i * table->count / table->most, end = (i + 1) * table->count / table->most;
        rows[i] = periods_join(periods + first, end - first);
    }
    table->rows = rows;
    table->count = table->most;
}

struct period_row periods_join(const struct period_row *periods, size_t count)
{
    struct period_row row = {periods[0].start_s, periods[count - 1].end_s};
    struct period_function *functions = xcalloc(count * PERIOD_FUNCTIONS, sizeof *functions);
    size_t function_count = 0;
    double known = 0;
    for (const struct period_row *period = periods; period < periods + count; period++) {
        for (int i = 0; i < DOING_COUNT; i++)
            row.shares[i] += period->shares[i] / (double)count;
        for (size_t i = 0, at = 0; i < period->function_count; i++, at = 0) {
            while (at < function_count && functions[at].name != period->functions[i].name)
                at++;
            function_count += at == function_count;
            functions[at].name = period->functions[i].name;
            functions[at].share += period->functions[i].share / (double)count;
        }
        if (isnan(period->parallel))
            continue;
        known++;
        row.parallel += period->parallel;
        row.communication += period->communication;
        row.calls_per_s += period->calls_per_s;
    }
    row.load_balance = row.parallel / row.communication;
    row.parallel /= known;
    row.communication /= known;
    row.calls_per_s /= known;
    SORT(functions, function_count, by_share);
    row.function_count = function_count < PERIOD_FUNCTIONS ? function_count : PERIOD_FUNCTIONS;
    memcpy(row.functions, functions, row.function_count * sizeof *functions);
    free(functions);
    return row;
}

const struct profile_table over_time_table = {
    .key = "over_time",
    .section = "time",
    .title = "Over time, on the main threads",
    .if_empty = "There is no history: the run was too short, or was not sampled.",
    .report_title = "Over time",
    .report_lead = "What the ranks' main threads did. Drag across the chart to see the hottest "
                   "functions of a stretch; double-click for the whole run.",
    .columns = columns,
    .row_size = sizeof(struct period_row),
    .state_size = sizeof(struct merge_history),
    .add_rank = add_rank,
    .end = end,
    .clear = clear,
    .list = list,
};
