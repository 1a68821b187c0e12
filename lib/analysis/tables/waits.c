/* Each MPI site's time, split into waiting for a late rank and moving data. The totals are exact;
 * the split comes from the calls that were replayed. So does the split of communication. */
#include "analysis/tables/waits.h"

#include "analysis/tables/mpi_place.h"
#include "common/memory.h"

#include <math.h>

/* Of all ranks. Replaying more would take too long. */
enum { MOST_TIMELINE_BYTES = 128 << 20 };

static uint32_t site_of(void *context, uint64_t code, uint16_t call)
{
    struct merger *merger = context;
    struct merge_waits *waits = merger->waits;
    struct mpi_place place = merge_mpi_place(merger, code, call);
    uint32_t id = pair_index_add(&waits->site_ids, place.key, call);
    if (id == waits->site_count)
        *APPEND(waits->sites, waits->site_count) =
            (struct wait_row){*place.frame, mpi_call_info(call)->name, call, place.spot};
    return id;
}

static void add_totals(struct merger *merger, uint32_t thread)
{
    VIEW_EACH (merger->view, mpi, record) {
        enum mpi_kind kind = mpi_call_info(record->call)->kind;
        if (record->call == CALL_Init || record->call == CALL_Init_thread)
            merger->waits->start_spot = merge_code_find(merger, record->site).site;
        if (!record->calls || kind == KIND_LIFECYCLE || kind == KIND_FILE || kind == KIND_UNKNOWN)
            continue;
        if (record->thread != thread) {
            merger->waits->threaded |= kind != KIND_TEST && kind != KIND_PROBE;
            continue;
        }
        uint32_t id = site_of(merger, record->site, record->call);
        struct wait_row *site = &merger->waits->sites[id];
        site->calls += record->calls;
        site->bytes += record->bytes_sent ? record->bytes_sent : record->bytes_received;
        site->time_s += view_seconds(merger->view, record->ticks);
    }
}

static void add_rank(struct merger *merger)
{
    const struct view *view = merger->view;
    int32_t ranks = view->rank.ranks;
    bool has_windows = VIEW_COUNT(view, window) && VIEW_COUNT(view, window) <= window_room(ranks);
    bool has_timeline = VIEW_COUNT(view, timeline) && VIEW_COUNT(view, mpi_start);
    if (ranks < 2 || !(has_windows || has_timeline))
        return;
    struct merge_waits *waits = merger->waits = merge_state(merger);
    struct replay_source source = {view, merge_mpi_thread(view), merger->row->span_s, site_of,
                                   merger};
    add_totals(merger, source.thread);
    if (has_windows)
        replay_add_windows(waits->windows = waits->windows ?: replay_create(), &source);
    waits->timeline_bytes += VIEW_COUNT(view, timeline) * sizeof(struct timeline_record);
    waits->timeline_is_cut |=
        view->tables[TABLE_timeline].dropped || waits->timeline_bytes > MOST_TIMELINE_BYTES;
    if (has_timeline && !waits->timeline_is_cut)
        replay_add_timeline(waits->timeline = waits->timeline ?: replay_create(), &source);
}

/* All SITE's part that is not waiting, given that PART_S of SEEN was not. A window tends to catch
 * the long waits and miss the many quick calls, so it counts for at least as much a call. */
static double scale_up(const struct wait_row *site, const struct replayed_site *seen, double part_s)
{
    double by_time_s = part_s * site->time_s / seen->time_s;
    bool is_poll = mpi_call_info(site->call)->traits & IS_POLL;
    double by_calls_s = is_poll ? by_time_s : part_s * (double)site->calls / seen->calls;
    return fmin(fmax(by_time_s, by_calls_s), site->time_s);
}

static const struct replayed_site *seen_of(const struct replay_result *result, size_t site)
{
    return site < result->site_count && result->sites[site].time_s > 0 ? &result->sites[site]
                                                                       : NULL;
}

/* The run's time on the ideal network, or NaN if RESULT has too little of it. The waits that would
 * be left there follow from the useful time alone, so it is by that that they are scaled up. Time
 * in MPI would be a worse guide: it also holds the rare stalls that windows miss. */
static double ideal_time(const struct merger *merger, const struct replay_result *result)
{
    const struct profile *profile = merger->profile;
    const struct efficiency *efficiency = &profile->efficiency;
    double useful_s = 0, in_mpi_s = 0, seen_s = 0, ideal_s = 0, ranks = merger->recorded;
    for (size_t i = 0; i < profile->rank_count; i++) {
        useful_s += profile->rank_rows[i].useful_s;
        in_mpi_s += profile->rank_rows[i].span_s - profile->rank_rows[i].useful_s;
    }
    bool is_whole = result->coverage > 0.999 || !(result->useful_s > 0);
    for (size_t i = 0; i < merger->waits->site_count; i++) {
        const struct replayed_site *seen = seen_of(result, i);
        const struct wait_row *site = &merger->waits->sites[i];
        if (!seen)
            continue;
        seen_s += site->time_s;
        ideal_s += is_whole ? site->time_s - scale_up(site, seen, seen->time_s - seen->ideal_s)
                            : seen->ideal_s * (1 + seen->unmatched_calls / seen->calls) * useful_s /
                                  result->useful_s;
    }
    /* Besides sites that were not met, there are calls while counting was paused, or in progress.
     */
    double unseen_s = fmax(in_mpi_s - seen_s, 0);
    double doubt_s = fmin(unseen_s / ranks, efficiency->span_s - efficiency->most_useful_s);
    if (doubt_s > MOST_UNSEEN_SHARE * efficiency->span_s)
        return NAN;
    double saved_s = result->end_saved_s + fmax(seen_s - ideal_s, 0) + unseen_s / 2;
    return efficiency->span_s - saved_s / ranks;
}

/* If RESULT is enough to split communication, it replaces the one before. */
static void take_replay(struct merger *merger, struct replay *replay, const char *method)
{
    struct efficiency *efficiency = &merger->profile->efficiency;
    if (replay_rank_count(replay) != (size_t)merger->recorded)
        return;
    struct replay_result result = replay_run(replay);
    double ideal_s = ideal_time(merger, &result);
    if (isnan(ideal_s)) {
        if (!efficiency->method)
            efficiency->unknown = "too few of the calls could be replayed";
        replay_result_clear(&result);
        return;
    }
    efficiency_split(efficiency, ideal_s);
    efficiency->unknown = NULL;
    efficiency->method = method;
    efficiency->coverage = result.coverage;
    replay_result_clear(&merger->waits->result);
    merger->waits->result = result;
}

static void add_rows(struct merger *merger)
{
    struct merge_waits *waits = merger->waits;
    double ranks = merger->recorded;
    for (size_t i = 0; i < waits->site_count; i++) {
        struct wait_row *site = &waits->sites[i];
        const struct replayed_site *seen = seen_of(&waits->result, i);
        site->moving_s = seen ? scale_up(site, seen, seen->time_s - seen->waiting_s) / ranks : NAN;
        site->ideal_s = seen ? scale_up(site, seen, seen->time_s - seen->ideal_s) / ranks : NAN;
        site->time_s /= ranks;
        /* What is left of rounding is no wait. */
        site->waiting_s =
            site->moving_s > 0.999999 * site->time_s ? 0 : site->time_s - site->moving_s;
        site->ideal_s = site->time_s - site->ideal_s;
        if (site->calls)
            *(struct wait_row *)merge_row(merger, i, 0) = *site;
    }
}

static void drop_replays(struct merge_waits *waits)
{
    replay_destroy(waits->windows);
    replay_destroy(waits->timeline);
    waits->windows = waits->timeline = NULL;
}

static void end(struct merger *merger)
{
    struct efficiency *efficiency = &merger->profile->efficiency;
    struct merge_waits *waits = merger->waits;
    if (!waits || isnan(efficiency->factors[FACTOR_PARALLEL]))
        return;
    if (waits->threaded)
        efficiency->unknown = "several threads of a rank communicate";
    else {
        take_replay(merger, waits->windows, "windows");
        efficiency->estimated_transfer = efficiency->factors[FACTOR_TRANSFER];
        if (!waits->timeline_is_cut)
            take_replay(merger, waits->timeline, "trace");
    }
    if (efficiency->method)
        add_rows(merger);
    drop_replays(waits);
}

static void clear(struct merged_table *merged)
{
    struct merge_waits *waits = merged->state;
    if (!waits)
        return;
    drop_replays(waits);
    pair_index_clear(&waits->site_ids);
    replay_result_clear(&waits->result);
    free(waits->sites);
}

char *wait_row_label(const struct wait_row *row)
{
    return profile_site_label(&(struct site_row){.name = row->name, .place = row->place});
}

static struct cell label(struct cell_at at)
{
    return cell_owned_string(wait_row_label(at.row));
}

#define ROW struct wait_row
static const struct column columns[] = {
    {"name", NULL, FIELD(ROW, name)},
    FRAME_KEYS(ROW, place),
    {NULL, "Call site", COMPUTED(CELL_TEXT, label), .flags = COLUMN_NAME | COLUMN_CODE},
    {"time_s", "Time", FIELD(ROW, time_s), UNIT_SECONDS, COLUMN_MAIN},
    {"waiting_s", "Waiting", FIELD(ROW, waiting_s), UNIT_SECONDS},
    {"moving_s", "Moving", FIELD(ROW, moving_s), UNIT_SECONDS, .html_heading = "Moving data"},
    {0}};

const struct profile_table waits_table = {
    .key = "waits",
    .section = "waits",
    .title = "MPI on the average rank: waiting for a late rank, and moving data",
    .if_empty = "No calls were replayed, so waiting cannot be told from moving data.",
    .report_title = "Waiting or moving data, on the average rank",
    .columns = columns,
    .row_size = sizeof(struct wait_row),
    .state_size = sizeof(struct merge_waits),
    .add_rank = add_rank,
    .end = end,
    .clear = clear,
};
