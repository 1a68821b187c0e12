/* Each rank's time and memory. */
#include "analysis/tables/merger.h"

#include "common/memory.h"
#include "common/sort.h"

#include <math.h>

/* Threads can be in MPI and in I/O at once; the parts must still add up to the wall time. */
static void split_wall_time(struct merger *merger)
{
    struct profile *profile = merger->profile;
    struct rank_row *row = merger->row;
    row->startup_s = fmin(row->startup_s, row->wall_s);
    double left_s = row->wall_s - row->startup_s;
    row->mpi_s = fmin(row->mpi_s, left_s);
    row->waiting_s = fmin(row->waiting_s, row->mpi_s);
    left_s -= row->mpi_s;
    row->io_s = fmin(row->io_s, left_s);
    row->compute_s = left_s - row->io_s;

    spread_add(&profile->compute_s, row->rank, row->compute_s);
    spread_add(&profile->mpi_s, row->rank, row->mpi_s);
    spread_add(&profile->io_s, row->rank, row->io_s);
    spread_add(&profile->startup_s, row->rank, row->startup_s);
}

static struct cell if_recorded(struct cell_at at)
{
    if (((const struct rank_row *)at.row)->recorded)
        return cell_of_field(at);
    return at.table->format == IN_JSON ? CELL_IS_ABSENT : CELL_IS_UNKNOWN;
}

static struct cell placement(struct cell_at at)
{
    const struct rank_row *row = at.row;
    return cell_owned_string(
        xasprintf("%s, %s%s", row->host, row->cores, row->complete ? "" : " (incomplete)"));
}

#define ROW struct rank_row
static const struct column columns[] = {
    {"rank", "Rank", FIELD(ROW, rank), UNIT_RANK, .width = 7},
    {"complete", NULL, FIELD(ROW, complete)},
    {"wall_s", "Wall", FIELD(ROW, wall_s), UNIT_SECONDS, .only = ~IN_HTML},
    {NULL, "Wall time", COMPUTED(CELL_DRAWN, NULL), .only = IN_HTML},
    {"compute_s", "Compute", FIELD_VIA(ROW, compute_s, if_recorded), UNIT_SECONDS},
    {"mpi_s", "MPI", FIELD_VIA(ROW, mpi_s, if_recorded), UNIT_SECONDS, COLUMN_SPARSE},
    {"io_s", "I/O", FIELD_VIA(ROW, io_s, if_recorded), UNIT_SECONDS, COLUMN_SPARSE},
    {"startup_s", NULL, FIELD_VIA(ROW, startup_s, if_recorded)},
    {"cpu_s", "CPU", FIELD(ROW, cpu_s), UNIT_SECONDS},
    {"queued_s", NULL, FIELD(ROW, queued_s)},
    {"peak_memory_bytes", "Memory", FIELD(ROW, peak_memory_bytes), UNIT_BYTES,
     .html_heading = "Peak memory"},
    {"host", "Node", FIELD(ROW, host), .only = ~IN_TEXT},
    {"cores", "Cores", FIELD(ROW, cores), .only = ~IN_TEXT},
    {NULL, "Host, cores", COMPUTED(CELL_TEXT, placement), .only = IN_TEXT},
    {0}};

static int by_compute(const void *left, const void *right)
{
    const struct rank_row *a = *(const struct rank_row *const *)left;
    const struct rank_row *b = *(const struct rank_row *const *)right;
    int order = LARGER_FIRST(a->compute_s, b->compute_s);
    return order ? order : SMALLER_FIRST(a->rank, b->rank);
}

static void list(const struct profile *profile, struct data_table *table)
{
    size_t count = profile->rank_count, shown = count < table->most ? count : table->most;
    TABLE_SET_ROWS(table, profile->rank_rows, count);
    if (shown == count && (table->format != IN_HTML || count <= FEW_RANKS))
        return;
    const struct rank_row **order = xcalloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = &profile->rank_rows[i];
    SORT(order, count, by_compute);
    struct rank_row *rows = table_own(table, xcalloc(shown, sizeof *rows));
    for (size_t i = 0; i < shown; i++)
        rows[i] = *order[i < (shown + 1) / 2 ? i : count - shown + i];
    free(order);
    TABLE_SET_ROWS(table, rows, shown);
    table->left_out = count - shown;
    if (table->left_out && table->format == IN_TEXT)
        table->title = "Ranks that compute most, and least";
    else if (table->left_out)
        table->lead = "The table has the ranks that computed longest and shortest.";
}

const struct profile_table ranks_table = {
    .key = "per_rank",
    .section = "ranks",
    .title = "Ranks",
    .if_empty = "There are no figures for single ranks.",
    .columns = columns,
    .add_rank = split_wall_time,
    .list = list,
};
