#include "analysis/watch/overview.h"

#include "common/memory.h"
#include "common/sort.h"
#include "rundir/records/mpi_calls.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *state_of(const struct beat_node *node, const struct beat_rank *beat)
{
    if (beat->state == BEAT_EXITED || beat->state == BEAT_SIGNALLED)
        return beat->state == BEAT_EXITED ? "exited" : "killed";
    if (heartbeat_is_silent(node))
        return "silent";
    if (beat->state == BEAT_PAUSED)
        return "paused";
    return beat->state == BEAT_COMPUTING ? "computing" : mpi_call_info(beat->call)->name;
}

static int compare_names(const void *a, const void *b)
{
    return strncmp(((const struct overview_total *)a)->name,
                   ((const struct overview_total *)b)->name, BEAT_NAME_SIZE);
}

static int compare_amounts(const void *left, const void *right)
{
    const struct overview_total *a = left, *b = right;
    return a->amount != b->amount ? (a->amount < b->amount ? 1 : -1) : compare_names(a, b);
}

/* Sum the entries of each name, and put the largest first. Returns how many names there are. */
static size_t sum_by_name(struct overview_total *totals, size_t count)
{
    size_t names = 0;
    qsort(totals, count, sizeof *totals, compare_names);
    for (size_t i = 0; i < count; i++)
        if (names && compare_names(&totals[i], &totals[names - 1]) == 0)
            totals[names - 1].amount += totals[i].amount;
        else
            totals[names++] = totals[i];
    qsort(totals, names, sizeof *totals, compare_amounts);
    return names;
}

static void add_totals(struct overview *overview)
{
    overview->states = xcalloc(overview->row_count, sizeof *overview->states);
    overview->zones = xcalloc(overview->row_count * BEAT_HOTTEST, sizeof *overview->zones);
    for (const struct overview_row *row = overview->rows;
         row < overview->rows + overview->row_count; row++) {
        overview->states[overview->state_count++] = (struct overview_total){row->state, 1};
        for (const struct beat_zone *zone = row->beat->hottest;
             zone < row->beat->hottest + BEAT_HOTTEST; zone++)
            if (*zone->name)
                overview->zones[overview->zone_count++] =
                    (struct overview_total){zone->name, zone->seconds};
        overview->wall_s = fmax(overview->wall_s, row->beat->wall_s);
        overview->rank_seconds += row->beat->wall_s;
        overview->peak_memory_bytes =
            fmax(overview->peak_memory_bytes, (double)row->beat->memory_bytes);
    }
    overview->state_count = sum_by_name(overview->states, overview->state_count);
    overview->zone_count = sum_by_name(overview->zones, overview->zone_count);
}

static double mpi_share(const struct beat_rank *beat)
{
    return beat->mpi_share;
}

static double memory_bytes(const struct beat_rank *beat)
{
    return (double)beat->memory_bytes;
}

static double quiet_s(const struct beat_rank *beat)
{
    return beat->quiet_s;
}

static int compare_numbers(const void *a, const void *b)
{
    return SMALLER_FIRST(*(const double *)a, *(const double *)b);
}

static double median(const struct overview *overview, double (*figure)(const struct beat_rank *))
{
    double *values = xcalloc(overview->row_count, sizeof *values);
    for (size_t i = 0; i < overview->row_count; i++)
        values[i] = figure(overview->rows[i].beat);
    qsort(values, overview->row_count, sizeof *values, compare_numbers);
    double middle = values[overview->row_count / 2];
    free(values);
    return middle;
}

static void consider(struct overview_row *row, double oddness, const char *reason)
{
    if (oddness >= 1 && oddness > row->oddness) {
        row->oddness = oddness;
        row->reason = reason;
    }
}

/* Each measure is scaled so that 1 is where a person would start to wonder. */
static void judge(struct overview_row *row, const struct overview *overview, double median_quiet_s)
{
    const double certain = 1000, share_step = 0.25, memory_step = 0.5, least_bytes = 64e6,
                 least_quiet_s = 5;
    const struct beat_rank *beat = row->beat;
    bool ended = beat->state == BEAT_EXITED || beat->state == BEAT_SIGNALLED;
    if (ended) {
        consider(row, certain * (beat->state == BEAT_SIGNALLED || beat->status), "it failed");
        consider(row, strcmp(overview->states[0].name, row->state) != 0, "it has ended");
        return;
    }
    consider(row, certain * heartbeat_is_silent(row->node), "its node does not answer");
    consider(row, certain * (beat->state == BEAT_PAUSED), "it is stopped");
    double excess = beat->mpi_share - overview->median_mpi_share;
    consider(row, fabs(excess) / share_step,
             excess < 0 ? "others wait for it" : "it waits more than the others");
    consider(row,
             (memory_bytes(beat) - overview->median_memory_bytes) /
                 fmax(memory_step * overview->median_memory_bytes, least_bytes),
             "more memory");
    consider(row, beat->quiet_s / fmax(4 * median_quiet_s, least_quiet_s), "no progress");
}

static int compare_rows(const void *left, const void *right)
{
    const struct overview_row *a = left, *b = right;
    return a->oddness != b->oddness ? (a->oddness < b->oddness ? 1 : -1)
                                    : a->beat->rank - b->beat->rank;
}

void overview_build(struct overview *overview, const struct heartbeats *beats,
                    const struct rankset *only)
{
    *overview = (struct overview){.node_count = beats->count, .live = heartbeats_are_live(beats)};
    for (size_t n = 0; n < beats->count; n++) {
        const struct beat_node *node = beats->nodes[n];
        overview->job_ranks =
            node->job_ranks > overview->job_ranks ? node->job_ranks : overview->job_ranks;
        for (const struct beat_rank *beat = node->ranks; beat < node->ranks + node->rank_count;
             beat++)
            *APPEND(overview->rows, overview->row_count) =
                (struct overview_row){.beat = beat, .node = node, .state = state_of(node, beat)};
    }
    if (!overview->rows)
        return;
    add_totals(overview);
    overview->median_mpi_share = median(overview, mpi_share);
    overview->median_memory_bytes = median(overview, memory_bytes);
    double median_quiet_s = median(overview, quiet_s);

    size_t kept = 0;
    for (struct overview_row *row = overview->rows; row < overview->rows + overview->row_count;
         row++) {
        judge(row, overview, median_quiet_s);
        if (!only->range_count || rankset_has(only, row->beat->rank))
            overview->rows[kept++] = *row;
    }
    qsort(overview->rows, overview->row_count = kept, sizeof *overview->rows, compare_rows);
}

void overview_clear(struct overview *overview)
{
    free(overview->rows);
    free(overview->states);
    free(overview->zones);
    *overview = (struct overview){0};
}
