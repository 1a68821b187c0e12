/* Kernels and copies by the line that started them, and the same time by zone. */
#include "analysis/tables/merger.h"

#include "analysis/symbols/gpu_site.h"
#include "common/memory.h"

#include <inttypes.h>
#include <math.h>

struct work_row {
    struct frame place;
    const char *kind, *name;
    bool crosses_bus; /* between the host and the GPU */
    uint64_t calls, bytes;
    struct spread gpu_s;
};

struct work_state {
    struct rankset unused, failed; /* ranks that have no kernels, by the reason */
    uint64_t untimed;
    struct rankset copying; /* those that lose much time to copies */
    double lost_s;
};

static const struct {
    const char *kind, *name;
} kinds[] = {
    [GPU_KERNEL] = {"kernel", "(unnamed kernel)"},
    [GPU_COPY_IN] = {"copy", "copy to the GPU"},
    [GPU_COPY_OUT] = {"copy", "copy from the GPU"},
    [GPU_COPY_WITHIN] = {"copy", "copy within the GPU"},
    [GPU_COPY_TO_PEER] = {"copy", "copy between GPUs"},
    [GPU_SET] = {"memset", "memset"},
};

static const struct work_row *add_work(struct merger *merger, const struct gpu_work_record *work)
{
    struct symbols *symbols = merger->code.symbols;
    const struct frame *found = gpu_site_frame(symbols, merger->view, work->site);
    struct frame place = found ? *found : (struct frame){0};
    const char *name = work->kind == GPU_KERNEL
                           ? gpu_kernel_name(symbols, merger->view, work->site, work->kernel)
                           : NULL;
    name = name ? name : kinds[work->kind].name;
    uint64_t key = hash_number(hash_number(0, (uintptr_t)name), (uintptr_t)place.function);
    struct work_row *row = merge_row(merger, hash_number(key, (uintptr_t)place.file), place.line);
    row->place = place;
    row->kind = kinds[work->kind].kind;
    row->name = name;
    row->crosses_bus = work->kind == GPU_COPY_IN || work->kind == GPU_COPY_OUT;
    row->calls += work->count;
    row->bytes += work->bytes;
    spread_add(&row->gpu_s, merger->rank, (double)work->ns * 1e-9);
    return row;
}

/* Loading the input and fetching the result is sound, and a copy beside a kernel costs nothing. */
static void weigh_copies(struct merger *merger, uint64_t copies, double copy_s, double kernel_s)
{
    struct work_state *state = merge_state(merger);
    double lost_s = fmin(copy_s, merger->row->wall_s - kernel_s);
    if (copies < 100 || copy_s < 0.1 || lost_s < 0.2 * merger->row->wall_s)
        return;
    rankset_add(&state->copying, merger->rank);
    state->lost_s = fmax(state->lost_s, lost_s);
}

static void add_rank(struct merger *merger)
{
    const struct gpu_state_record *recorded = VIEW_GET(merger->view, gpu_state, 1);
    if (!recorded)
        return;
    struct work_state *state = merge_state(merger);
    if (!(recorded->flags & GPU_ATTACHED))
        rankset_add(recorded->flags & GPU_CUPTI_FAILED ? &state->failed : &state->unused,
                    merger->rank);
    state->untimed += recorded->untimed;
    uint64_t copies = 0;
    double copy_s = 0, kernel_s = 0;
    VIEW_EACH (merger->view, gpu_work, work) {
        if (!work->count || !work->kind || work->kind >= COUNT_OF(kinds))
            continue;
        bool crosses_bus = add_work(merger, work)->crosses_bus;
        copies += crosses_bus ? work->count : 0;
        copy_s += crosses_bus ? (double)work->ns * 1e-9 : 0;
        kernel_s += work->kind == GPU_KERNEL ? (double)work->ns * 1e-9 : 0;
    }
    weigh_copies(merger, copies, copy_s, kernel_s);
}

static void note_ranks(struct profile *profile, const struct rankset *ranks, const char *reason)
{
    if (!ranks->range_count)
        return;
    char *phrase = rankset_phrase(ranks);
    *APPEND(profile->notes, profile->note_count) =
        xasprintf("No kernels were recorded on %s: %s.", phrase, reason);
    free(phrase);
}

static void end(struct merger *merger)
{
    const struct work_state *state = merger->merged->state;
    struct profile *profile = merger->profile;
    if (!state)
        return;
    note_ranks(profile, &state->failed, "CUPTI could not start, and the job's log says why");
    note_ranks(profile, &state->unused,
               "either CUDA was never started there, or its driver could not load CUPTI");
    if (state->untimed)
        *APPEND(profile->notes, profile->note_count) =
            xasprintf("Dropped: %" PRIu64 " kernels or copies were not timed, because they had not "
                      "finished or the table was full.",
                      state->untimed);
}

static void find_copies(struct profile *profile, const struct merged_table *merged)
{
    const struct work_state *state = merged->state;
    if (!state || !state->copying.range_count)
        return;
    const struct work_row *row = merged->rows;
    while (!row->crosses_bus)
        row++;
    struct finding finding = {"gpu_copies", .where = row->place.function ? &row->place : NULL,
                              .stake_s = fmin(state->lost_s, profile->working_s)};
    rankset_add_all(&finding.ranks, &state->copying);
    char *ranks = rankset_phrase(&state->copying), *place = frame_phrase(&row->place);
    profile_add_finding(profile, finding,
                        "Time lost to copies between host and GPU on %s, above all the %s%s%s: "
                        "%s in %" PRIu64 " calls. Keep the data on the GPU, or copy from pinned "
                        "memory while kernels run.",
                        ranks, row->name, finding.where ? " in " : "", finding.where ? place : "",
                        text_bytes((double)row->bytes).text, row->calls);
    free(ranks);
    free(place);
}

static void clear(struct merged_table *merged)
{
    struct work_state *state = merged->state;
    if (!state)
        return;
    rankset_clear(&state->unused);
    rankset_clear(&state->failed);
    rankset_clear(&state->copying);
}

static struct cell place_of(struct cell_at at)
{
    return ((const struct work_row *)at.row)->place.function ? frame_phrase_cell(at)
                                                             : CELL_IS_UNKNOWN;
}

static struct cell match_of(struct cell_at at)
{
    const struct work_row *row = at.row;
    return cell_owned_string(
        xasprintf("%s from %s", row->name, row->place.function ? row->place.function : "?"));
}

#define ROW struct work_row
static const struct column work_columns[] = {
    {"name", "Kernel or copy", FIELD(ROW, name), .flags = COLUMN_NAME | COLUMN_CODE},
    {"kind", NULL, FIELD(ROW, kind)},
    FRAME_KEYS(ROW, place),
    {NULL, "Started by", FRAME_AT(ROW, place, CELL_TEXT, place_of),
     .flags = COLUMN_PLACE | COLUMN_CODE},
    {NULL, NULL, COMPUTED(CELL_TEXT, match_of), .flags = COLUMN_MATCH},
    {"gpu_s", "", FIELD(ROW, gpu_s), UNIT_SECONDS, COLUMN_MAIN},
    {"calls", "Calls", FIELD(ROW, calls), .flags = COLUMN_CALLS},
    {"bytes", "Bytes", FIELD(ROW, bytes), UNIT_BYTES, COLUMN_BYTES | COLUMN_SPARSE},
    {0}};
#undef ROW

const struct profile_table gpu_work_table = {
    .key = "gpu",
    .section = "gpu",
    .title = "Time on the GPU",
    .if_empty = "No kernels were recorded; profile-ranks --gpu records them.",
    .report_lead = "Times are from the GPU's own clock. If kernels run at the same time, each is "
                   "counted in full.",
    .columns = work_columns,
    .compared = {"gpu"},
    .row_size = sizeof(struct work_row),
    .state_size = sizeof(struct work_state),
    .add_rank = add_rank,
    .end = end,
    .find = find_copies,
    .clear = clear,
    .if_full = {TABLE_gpu_site, "CUDA calls", "their kernels and copies have no line or zone"},
};

struct gpu_zone_row {
    const char *name;
    struct spread exclusive_s, inclusive_s;
};

static void add_zones(struct merger *merger)
{
    const struct view *view = merger->view;
    VIEW_EACH (view, gpu_work, work) {
        const struct gpu_site_record *site = VIEW_GET(view, gpu_site, work->site);
        for (size_t i = 0; site && i < GPU_SITE_ZONES && site->zones[i]; i++) {
            struct gpu_zone_row *row = merge_row_named(merger, view_text(view, site->zones[i]));
            spread_add(&row->exclusive_s, merger->rank, i == 0 ? (double)work->ns * 1e-9 : 0);
            spread_add(&row->inclusive_s, merger->rank, (double)work->ns * 1e-9);
        }
    }
}

#define ROW struct gpu_zone_row
static const struct column gpu_zone_columns[] = {
    {"name", "Zone", FIELD(ROW, name), .flags = COLUMN_NAME | COLUMN_CODE},
    {"exclusive_s", "", FIELD(ROW, exclusive_s), UNIT_SECONDS, COLUMN_MAIN},
    {"inclusive_s", "Inclusive", FIELD(ROW, inclusive_s), UNIT_SECONDS},
    {0}};

const struct profile_table gpu_zones_table = {
    .key = "gpu_zones",
    .section = "gpu-zones",
    .title = "Time on the GPU, by the zone that started the work",
    .if_empty = "No zone was seen to start a kernel.",
    .columns = gpu_zone_columns,
    .row_size = sizeof(struct gpu_zone_row),
    .add_rank = add_zones,
};
