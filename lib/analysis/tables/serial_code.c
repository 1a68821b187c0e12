/* The code that ran outside parallel regions, charged with the threads that it kept idle. The
 * regions' clocks give the total, and the samples share it out. */
#include "analysis/tables/openmp.h"

#include "analysis/symbols/openmp_frames.h"
#include "common/memory.h"
#include "common/sort.h"

struct serial_row {
    struct frame place;
    const char *name, *caller;
    double sampled_s, idle_s;
};

/* The innermost two of the user's functions above an entry of the call tree. */
struct owners {
    const struct function_row *inner, *outer;
};

static double share_out_samples(struct merger *merger)
{
    const struct samples *samples = &merger->profile->samples;
    struct owners *above = xcalloc(samples->tree_count + 1, sizeof *above);
    uint32_t skip_below = UINT32_MAX;
    double total_s = 0;
    for (const struct tree_entry *entry = samples->tree;
         entry < samples->tree + samples->tree_count; entry++) {
        const struct function_row *function = &samples->functions[entry->function];
        if (entry->depth > skip_below)
            continue;
        skip_below =
            function->is_mpi || frame_is_openmp(&function->place) ? entry->depth : UINT32_MAX;
        struct owners owners = above[entry->depth];
        if (function->place.own)
            owners = (struct owners){function, owners.inner};
        above[entry->depth + 1] = owners;
        if (skip_below != UINT32_MAX || !owners.inner || !(entry->self_s > 0))
            continue;
        uint32_t outer =
            owners.outer ? (uint32_t)(owners.outer - samples->functions) : INDEX_ABSENT;
        struct serial_row *row = merge_row(merger, (uintptr_t)owners.inner, outer);
        row->place = owners.inner->place;
        row->name = owners.inner->name;
        row->caller = owners.outer ? owners.outer->name : NULL;
        row->sampled_s += entry->self_s;
        total_s += entry->self_s;
    }
    free(above);
    return total_s;
}

static double idle_thread_s(const struct profile *profile, double *threads)
{
    double idle_s = 0;
    *threads = 0;
    for (const struct rank_row *row = profile->rank_rows;
         row < profile->rank_rows + profile->rank_count; row++) {
        double count = fmax(row->threads.count, 1);
        idle_s += (count - 1) * fmax(row->useful_s - row->threads.parallel_s, 0);
        *threads += count;
    }
    return idle_s;
}

static int by_idle_time(const void *left, const void *right)
{
    const struct serial_row *a = left, *b = right;
    return LARGER_FIRST(a->idle_s, b->idle_s);
}

static void end(struct merger *merger)
{
    double threads, idle_s = idle_thread_s(merger->profile, &threads);
    if (!(idle_s > 0))
        return;
    double sampled_s = share_out_samples(merger);
    struct serial_row *rows = merger->merged->rows;
    for (size_t i = 0; i < merger->merged->count; i++)
        rows[i].idle_s = idle_s * rows[i].sampled_s / sampled_s;
    SORT(rows, merger->merged->count, by_idle_time);
}

static void find(struct profile *profile, const struct merged_table *merged)
{
    double threads, idle_s = idle_thread_s(profile, &threads);
    const struct serial_row *worst = merged->count ? merged->rows : NULL;
    struct finding finding = {"serial_code", .where = worst ? &worst->place : NULL,
                              .stake_s = idle_s / threads};
    if (!openmp_stake_matters(profile, finding.stake_s))
        return;
    double share = idle_s / (threads - (double)profile->rank_count) / profile->working_s;
    char *where = !worst ? xstrdup("")
                         : xasprintf(", %.0f%% of it in %s%s%s", 100 * worst->idle_s / idle_s,
                                     worst->name, worst->caller ? ", called from " : "",
                                     worst->caller ? worst->caller : "");
    for (size_t i = 0; i < profile->rank_count; i++)
        if (profile->rank_rows[i].threads.count > 1)
            rankset_add(&finding.ranks, profile->rank_rows[i].rank);
    profile_add_finding(
        profile, finding,
        "Serial code keeps the other threads idle: %.0f%% of the run is outside "
        "parallel regions%s. Thread that code, or run more ranks with fewer threads each.",
        100 * fmin(share, 1), where);
    free(where);
}

#define ROW struct serial_row
static const struct column columns[] = {
    FRAME_KEYS(ROW, place),
    {NULL, "Function", FIELD(ROW, name), .flags = COLUMN_NAME | COLUMN_CODE},
    {"caller", "Called from", FIELD(ROW, caller), .flags = COLUMN_CODE},
    {"idle_s", "Idle threads", FIELD(ROW, idle_s), UNIT_SECONDS},
    {0}};

const struct profile_table serial_code_table = {
    .key = "serial_code",
    .section = "serial-code",
    .title = "Serial code",
    .if_empty = "No thread was kept idle by serial code.",
    .report_lead =
        "The time for which it kept the other threads idle, summed over them and over ranks.",
    .columns = columns,
    .row_size = sizeof(ROW),
    .end = end,
    .find = find,
};
