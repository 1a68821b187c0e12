/* MPI by call, by call site and by zone, and its part of each rank's wall time. */
#include "analysis/tables/mpi_place.h"

#include "common/memory.h"
#include "common/sort.h"

#include <math.h>
#include <string.h>

/* What a slow network takes for a call and for a byte, times the logarithm of the job's size. */
static const double slow_call_s = 200e-6, slow_byte_s = 1 / 100e6;

/* What goes into the row of the rank at hand. */
struct rank_sums {
    double *thread_s; /* for 0 and each thread id */
    double
        unsized_s; /* in waits, tests and probes, which do not tell the size of what they await */
    double hops;   /* that logarithm */
    double bytes;
    uint64_t messages;
};

static bool is_under(const struct mpi_record *record, uint64_t bytes)
{
    return record->size_class > 0 && record->size_class < size_class(bytes);
}

static void add_to_call(struct merger *merger, const struct mpi_record *record)
{
    struct profile *profile = merger->profile;
    uint32_t *id = &merger->mpi.call_rows[record->call];
    if (!*id) {
        *APPEND(profile->calls, profile->call_count) =
            (struct call_row){.name = mpi_call_info(record->call)->name, .call = record->call};
        *id = (uint32_t)profile->call_count;
    }
    struct call_row *row = &profile->calls[*id - 1];
    merge_mpi_totals(&row->totals, merger, record);
    struct size_bin *bin =
        &row->sizes[record->size_class < MESSAGE_SIZE_CLASSES ? record->size_class
                                                              : MESSAGE_SIZE_CLASSES - 1];
    bin->calls += record->calls;
    bin->time_s += view_seconds(merger->view, record->ticks);
}

struct mpi_place merge_mpi_place(struct merger *merger, uint64_t address, uint16_t call)
{
    struct profile *profile = merger->profile;
    struct code code = merge_code_find(merger, address);
    struct code tail = merge_code_between(merger, &code, merge_code_of_call(merger, call));
    uint32_t spot_id = tail.line != INDEX_ABSENT ? tail.line : code.site;
    const struct spot *spot = &merger->code.spots[spot_id];
    /* Without a line, overloads would read alike, so they are one site. */
    uint64_t key =
        spot->frame->line ? spot_id : (uintptr_t)profile->samples.functions[spot->function].name;
    return (struct mpi_place){key, spot->frame, code.site};
}

static uint32_t add_to_site(struct merger *merger, const struct mpi_record *record)
{
    struct profile *profile = merger->profile;
    struct mpi_place place = merge_mpi_place(merger, record->site, record->call);
    uint32_t id = pair_index_add(&merger->mpi.sites, place.key, record->call);
    if (id == profile->site_count)
        *APPEND(profile->sites, profile->site_count) = (struct site_row){
            .name = mpi_call_info(record->call)->name, .call = record->call, .place = *place.frame};
    merge_mpi_totals(&profile->sites[id].totals, merger, record);
    if (record->bytes_sent && is_under(record, TINY_MESSAGE_BYTES))
        profile->sites[id].tiny_messages += record->calls;
    return id;
}

static void add_to_zone(struct merger *merger, const struct mpi_record *record)
{
    if (!VIEW_GET(merger->view, zone, record->zone) ||
        merger->zone_rows[record->zone - 1] == INDEX_ABSENT)
        return;
    struct zone_row *zone = &merger->profile->zones.rows[merger->zone_rows[record->zone - 1]];
    zone->mpi_calls += record->calls;
    spread_add(&zone->mpi_s, merger->rank, view_seconds(merger->view, record->ticks));
}

static void add_file_access(struct rank_row *row, const struct mpi_record *record, double time_s)
{
    row->io_s += time_s;
    row->io_bytes += record->bytes_sent + record->bytes_received;
    if (is_under(record, TINY_ACCESS_BYTES)) {
        struct tiny_calls *tiny = record->bytes_sent ? &row->tiny_writes : &row->tiny_reads;
        tiny->calls += record->calls;
        tiny->time_s += time_s;
    }
}

static void add_to_rank(struct merger *merger, struct rank_sums *sums,
                        const struct mpi_record *record)
{
    struct rank_row *row = merger->row;
    enum mpi_kind kind = mpi_call_info(record->call)->kind;
    double time_s = view_seconds(merger->view, record->ticks);
    if (kind == KIND_LIFECYCLE) {
        row->startup_s += time_s;
        row->finalize_s += record->call == CALL_Finalize ? time_s : 0;
        return;
    }
    if (kind == KIND_FILE) {
        add_file_access(row, record, time_s);
        return;
    }
    sums->thread_s[VIEW_GET(merger->view, thread, record->thread) ? record->thread : 0] += time_s;
    sums->bytes += (double)record->bytes_sent + (double)record->bytes_received;
    /* Other threads may only be listening, and communicators and windows can be slow to make. */
    if (record->thread == 1 && kind != KIND_COMMUNICATOR && kind != KIND_WINDOW &&
        kind != KIND_UNKNOWN)
        row->waiting_s += fmax(time_s - (double)record->calls * slow_call_s * sums->hops, 0);
    uint64_t messages = record->bytes_sent ? record->calls : 0;
    sums->messages += messages;
    if (is_under(record, TINY_MESSAGE_BYTES)) {
        row->tiny_messages.calls += messages;
        row->tiny_messages.time_s += time_s;
    } else if (!record->size_class &&
               (kind == KIND_WAIT || kind == KIND_TEST || kind == KIND_PROBE))
        sums->unsized_s += time_s;
}

/* Returns the row of its site. */
static uint32_t add_record(struct merger *merger, struct rank_sums *sums,
                           const struct mpi_record *record)
{
    struct mpi_record known;
    if (record->call >= CALL_COUNT) {
        known = *record;
        known.call = CALL_NONE;
        record = &known;
    }
    add_to_call(merger, record);
    add_to_zone(merger, record);
    add_to_rank(merger, sums, record);
    merge_region_calls(merger, record);
    return add_to_site(merger, record);
}

static void add_call_in_progress(struct merger *merger, struct rank_sums *sums,
                                 const struct activity_record *activity)
{
    struct profile *profile = merger->profile;
    uint64_t end = merger->view->rank.end.ticks;
    uint64_t ticks = activity->entered && activity->entered < end ? end - activity->entered : 0;
    struct mpi_record record = {.site = activity->current.site,
                                .call = activity->current.call,
                                .zone = activity->zone,
                                .region = activity->region,
                                .thread = activity->thread,
                                .calls = 1,
                                .ticks = ticks,
                                .longest_ticks = ticks};
    uint32_t site = add_record(merger, sums, &record);
    uint32_t id = pair_index_add(&merger->mpi.pending, site, 0);
    if (id == profile->pending_count)
        *APPEND(profile->pending, profile->pending_count) = (struct pending_call){
            .name = profile->sites[site].name, .place = profile->sites[site].place};
    struct pending_call *pending = &profile->pending[id];
    rankset_add(&pending->ranks, merger->rank);
    pending->longest_s = fmax(pending->longest_s, view_seconds(merger->view, ticks));
}

void merge_mpi(struct merger *merger)
{
    const struct view *view = merger->view;
    struct rank_row *row = merger->row;
    size_t threads = (size_t)VIEW_COUNT(view, thread) + 1;
    struct rank_sums sums = {.thread_s = xcalloc(threads, sizeof(double)),
                             .hops = log2(view->rank.ranks)};
    merge_regions(merger);
    merger->profile->has_mpi |= (view->rank.flags & RANK_MPI_STARTED) != 0;

    VIEW_EACH (view, mpi, record) {
        if (record->calls)
            add_record(merger, &sums, record);
    }
    VIEW_EACH (view, activity, activity) {
        uint16_t call = activity->current.call;
        if (call && !(mpi_call_info(call)->traits & IS_UNCOUNTED))
            add_call_in_progress(merger, &sums, activity);
    }
    for (size_t thread = 0; thread < threads; thread++)
        row->mpi_s = fmax(row->mpi_s, sums.thread_s[thread]);
    if (sums.messages)
        row->tiny_messages.time_s +=
            sums.unsized_s * (double)row->tiny_messages.calls / (double)sums.messages;
    row->waiting_s = fmax(row->waiting_s - sums.bytes * slow_byte_s * sums.hops, 0);
    free(sums.thread_s);
}

static int by_call_time(const void *left, const void *right)
{
    const struct call_row *a = left, *b = right;
    int order = merge_mpi_order(&a->totals, &b->totals);
    return order ? order : strcmp(a->name, b->name);
}

static int by_site_time(const void *left, const void *right)
{
    const struct site_row *a = left, *b = right;
    int order = merge_mpi_order(&a->totals, &b->totals);
    return order ? order : strcmp(a->name, b->name);
}

static int by_ranks_waiting(const void *left, const void *right)
{
    const struct pending_call *a = left, *b = right;
    int order = LARGER_FIRST(rankset_size(&a->ranks), rankset_size(&b->ranks));
    return order ? order : LARGER_FIRST(a->longest_s, b->longest_s);
}

void merge_mpi_end(struct merger *merger)
{
    struct profile *profile = merger->profile;
    for (size_t i = 0; i < profile->call_count; i++)
        spread_end(&profile->calls[i].totals.time_s, merger->recorded);
    for (size_t i = 0; i < profile->site_count; i++)
        spread_end(&profile->sites[i].totals.time_s, merger->recorded);
    SORT(profile->calls, profile->call_count, by_call_time);
    SORT(profile->sites, profile->site_count, by_site_time);
    SORT(profile->pending, profile->pending_count, by_ranks_waiting);
    profile->has_mpi |= profile->call_count > 0;
    pair_index_clear(&merger->mpi.sites);
    pair_index_clear(&merger->mpi.pending);
}
