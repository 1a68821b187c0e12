/* The lines that hold memory, and the finding on one that never stops growing. */
#include "analysis/tables/heap_lines.h"

#include "common/memory.h"
#include "common/text.h"
#include "rundir/records/heap_times.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MIB = 1 << 20 };

struct heap_row {
    struct frame place;
    struct spread peak_bytes, live_bytes, reserved_bytes;
    double bytes_per_s; /* on the rank where it grew fastest */
    bool is_placed;
};

static struct cell growth_cell(struct cell_at at)
{
    double rate = ((const struct heap_row *)at.row)->bytes_per_s;
    return rate > 0 ? cell_owned_string(xasprintf("%s/s", text_bytes(rate).text)) : CELL_IS_ABSENT;
}

static const struct column columns[] = {
    FRAME_COLUMNS(struct heap_row, place, "Allocated by"),
    {"peak_bytes", "Peak", FIELD(struct heap_row, peak_bytes), UNIT_BYTES, COLUMN_MAIN},
    {"live_bytes", "At end", FIELD(struct heap_row, live_bytes), UNIT_BYTES},
    {"reserved_bytes", "Reserved", FIELD(struct heap_row, reserved_bytes), UNIT_BYTES,
     .only = IN_JSON | IN_CSV | IN_HTML},
    {"growth_bytes_per_s", NULL, FIELD(struct heap_row, bytes_per_s)},
    {NULL, "Growing", COMPUTED(CELL_TEXT, growth_cell), .width = 11},
    {0}};

static double whole(double bytes)
{
    return bytes < (double)INT64_MAX ? (double)(int64_t)(bytes + 0.5) : bytes;
}

static void add_row(struct merger *merger, uint64_t key, const struct frame *place,
                    double peak_bytes, double live_bytes, double reserved_bytes, double bytes_per_s)
{
    struct heap_row *row = merge_row(merger, key, 0);
    if (!row->is_placed)
        row->place = *place;
    row->is_placed = true;
    spread_add(&row->peak_bytes, merger->rank, whole(peak_bytes));
    spread_add(&row->live_bytes, merger->rank, whole(live_bytes));
    spread_add(&row->reserved_bytes, merger->rank, whole(reserved_bytes));
    row->bytes_per_s = MAX(row->bytes_per_s, whole(bytes_per_s));
}

/* All that is resident and is not a block of the heap. */
static void add_other_rows(struct merger *merger, const struct heap_record *total)
{
    double heap = 0;
    VIEW_EACH (merger->view, heap_site, site)
        heap += (double)site->resident_bytes;
    static const struct frame names[] = {
        {.function = "(static arrays, threads' stacks, libraries' mappings, freed memory)"},
        {.function = "(shared memory: MPI's buffers, mapped files in /dev/shm)"},
        {.function = "(code and mapped files)"},
        {.function = "(main stack)"}};
    const double sizes[] = {(double)total->private_bytes - (double)total->stack_bytes - heap,
                            (double)total->shared_bytes, (double)total->file_bytes,
                            (double)total->stack_bytes};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (sizes[i] >= MIB)
            add_row(merger, (uint64_t)INDEX_ABSENT + 1 + i, &names[i], sizes[i], sizes[i], sizes[i],
                    0);
}

static double active_part(const struct view *view, double last_s)
{
    struct growth_times times;
    heap_times_read(&times, VIEW_RECORDS(view, heap));
    double from_s = view_wall_seconds(view) - last_s, lost_s = 0;
    for (size_t i = 1; i < times.count; i++)
        if (times.wall_s[i] > from_s)
            lost_s +=
                times.wall_s[i] - times.wall_s[i - 1] - (times.active_s[i] - times.active_s[i - 1]);
    return fmax(last_s - lost_s, 0);
}

static struct heap_refusal read_refusal(struct merger *merger)
{
    const struct heap_failure_record *failure = VIEW_GET(merger->view, heap_failure, 1);
    if (!failure)
        return (struct heap_refusal){0};
    double gained = 0;
    VIEW_EACH (merger->view, heap_site, site)
        gained += (double)site->live_bytes - (double)site->failure_bytes;
    double before_end_s = view_seconds_since(merger->view, failure->ticks);
    return (struct heap_refusal){.bytes = failure->bytes,
                                 .where = heap_frame_of(merger, failure->path),
                                 .before_end_s = before_end_s,
                                 .ran_on_s = active_part(merger->view, before_end_s),
                                 .recovered = gained > 16 * MIB,
                                 .address_bytes = (double)failure->address_bytes,
                                 .address_limit = (double)failure->address_limit,
                                 .is_data_limit = failure->is_data_limit};
}

static void read_damage(struct merger *merger, struct heap_model *model)
{
    VIEW_EACH (merger->view, heap_damage, record) {
        if (record->kind < HEAP_MPI_OVERRUN || record->kind > HEAP_MARGIN_WRITTEN)
            continue;
        struct heap_damage damage = {.rank = merger->rank,
                                     .record = *record,
                                     .before_end_s =
                                         view_seconds_since(merger->view, record->ticks),
                                     .allocated = heap_frame_of(merger, record->allocated),
                                     .freed = heap_frame_of(merger, record->freed)};
        if (record->site) {
            uint32_t spot = merge_code_find(merger, record->site).site;
            damage.site = merger->code.spots[spot].frame;
        }
        *APPEND(model->damage, model->damage_count) = damage;
    }
}

/* The chart's points are evenly spaced, and the history's are not. */
static void resample(double *curve, const struct heap_chart *chart,
                     const struct growth_times *times, const double *values, double scale)
{
    for (size_t i = 0, next = 1; i < chart->points; i++) {
        double at_s = (double)i * chart->step_s;
        while (next + 1 < times->count && times->wall_s[next] < at_s)
            next++;
        double from_s = times->wall_s[next - 1], to_s = times->wall_s[next];
        double along = at_s >= to_s ? 1 : at_s <= from_s ? 0 : (at_s - from_s) / (to_s - from_s);
        curve[i] = (values[next - 1] * (1 - along) + values[next] * along) * scale;
    }
}

static void offer_chart(struct heap_chart *chart, const struct merger *merger,
                        const struct heap_line *lines, size_t count)
{
    const struct heap_record *total = VIEW_RECORDS(merger->view, heap);
    double top = (double)merger->view->rank.peak_memory_bytes;
    if (chart->points &&
        (top < chart->top_bytes || (top == chart->top_bytes && merger->rank > chart->rank)))
        return;
    struct growth_times times;
    heap_times_read(&times, total);
    if (times.count < 2)
        return;
    *chart = (struct heap_chart){.rank = merger->rank,
                                 .points = HEAP_POINTS,
                                 .step_s = times.wall_s[times.count - 1] / (HEAP_POINTS - 1),
                                 .top_bytes = top};
    double resident_kib[HEAP_POINTS];
    for (size_t i = 0; i < HEAP_POINTS; i++)
        resident_kib[i] = total->resident_kib[i];
    resample(chart->resident, chart, &times, resident_kib, 1024);
    double below = INFINITY;
    for (size_t curve = 0; curve < HEAP_CURVES; curve++) {
        const struct heap_line *next = NULL;
        for (const struct heap_line *line = lines; line < lines + count; line++)
            if (line->where && line->has_history && line->peak_bytes < below &&
                line->peak_bytes > (next ? next->peak_bytes : MIB))
                next = line;
        if (!next)
            return;
        below = next->peak_bytes;
        chart->places[curve] = next->where;
        resample(chart->lines[curve], chart, &times, next->history,
                 next->peak_bytes / next->asked_peak_bytes);
    }
}

static void add_heap(struct merger *merger, struct heap_model *model, struct rank_memory *memory)
{
    const struct view *view = merger->view;
    const struct heap_record *total = VIEW_RECORDS(view, heap);
    memory->has_heap = true;
    memory->shared_bytes = (double)total->shared_bytes;
    memory->file_bytes = (double)total->file_bytes;
    memory->stack_bytes = (double)total->stack_bytes;
    bool saw_its_end = view->rank.state == RANK_EXITED ||
                       (view->rank.state == RANK_SIGNALLED && view->rank.status != SIGKILL);
    if (saw_its_end && total->private_bytes)
        memory->resident_bytes =
            (double)total->private_bytes + memory->shared_bytes + memory->file_bytes;
    memory->refusal = read_refusal(merger);
    size_t count;
    static const struct frame unnamed = {.function = "(small or unknown call paths)"};
    const struct heap_line *lines = heap_lines_of(merger, model, memory, &count);
    for (const struct heap_line *line = lines; line < lines + count; line++)
        add_row(merger, line->spot, line->where ? line->where : &unnamed, line->peak_bytes,
                line->live_bytes, line->asked_peak_bytes, line->bytes_per_s);
    add_other_rows(merger, total);
    offer_chart(&model->chart, merger, lines, count);
}

static void add_rank(struct merger *merger)
{
    const struct view *view = merger->view;
    const struct memory_limit_record *limit = VIEW_GET(view, memory_limit, 1);
    const struct heap_guard_record *guard = VIEW_GET(view, heap_guard, 1);
    if (!limit && !guard && !VIEW_COUNT(view, heap) && !VIEW_COUNT(view, heap_damage))
        return;
    struct heap_model *model = merge_state(merger);
    struct rank_memory memory = {.rank = merger->rank,
                                 .host = merger->row->host,
                                 .wall_s = merger->row->wall_s,
                                 .resident_bytes = (double)view->rank.peak_memory_bytes,
                                 .limit = limit ? *limit : (struct memory_limit_record){0},
                                 .guard = guard ? *guard : (struct heap_guard_record){0}};
    if (VIEW_COUNT(view, heap))
        add_heap(merger, model, &memory);
    read_damage(merger, model);
    *APPEND(model->ranks, model->rank_count) = memory;
}

static void end(struct merger *merger)
{
    struct heap_model *model = merger->merged->state;
    for (size_t i = 0; model && i < model->node_count; i++)
        spread_end(&model->nodes[i].bytes, merger->recorded);
}

static bool keeps_growing(const struct profile *profile, const struct rank_memory *memory)
{
    const struct heap_leak *leak = &memory->leak;
    if (!(leak->bytes_per_s > 0) || leak->began_late)
        return false;
    double peak = (double)profile_rank(profile, memory->rank)->peak_memory_bytes;
    return leak->grown_bytes > fmax(16 * MIB, peak / 20) && leak->grown_bytes < 2 * peak;
}

static void find(struct profile *profile, const struct merged_table *merged)
{
    const struct heap_model *model = merged->state;
    const struct rank_memory *worst = NULL;
    for (size_t i = 0; model && i < model->rank_count; i++)
        if (keeps_growing(profile, &model->ranks[i]) &&
            (!worst || model->ranks[i].leak.bytes_per_s > worst->leak.bytes_per_s))
            worst = &model->ranks[i];
    if (!worst)
        return;
    struct finding finding = {"memory_growth", .where = worst->leak.holder.where};
    for (size_t i = 0; i < model->rank_count; i++)
        if (model->ranks[i].leak.holder.where == finding.where &&
            keeps_growing(profile, &model->ranks[i]))
            rankset_add(&finding.ranks, model->ranks[i].rank);
    char *place = frame_phrase(finding.where), *ranks = rankset_phrase(&finding.ranks);
    profile_add_finding(
        profile, finding,
        "The memory allocated in %s never stopped growing on %s. It grew by up to %s, at %s a "
        "second. If the program does not mean to keep it, this is a leak, and a longer run will "
        "run out of memory.",
        place, ranks, text_bytes(worst->leak.grown_bytes).text,
        text_bytes(worst->leak.bytes_per_s).text);
    free(place);
    free(ranks);
}

static void clear(struct merged_table *merged)
{
    struct heap_model *model = merged->state;
    if (!model)
        return;
    free(model->ranks);
    free(model->damage);
    free(model->nodes);
    heap_paths_destroy(model->paths);
    heap_scratch_destroy(model->scratch);
}

/* Below this, sampling makes the figures too rough to be worth a line of text. */
static void list(const struct profile *profile, struct data_table *table)
{
    (void)profile;
    const struct heap_row *rows = table->rows;
    while (table->format & (IN_TEXT | IN_HTML) && table->count &&
           rows[table->count - 1].peak_bytes.max < MIB)
        table->count--;
}

const struct profile_table heap_table = {
    .key = "heap",
    .section = "heap",
    .title = "Memory by line",
    .if_empty = "The heap was not recorded.",
    .report_lead = "Peak and At end count only the memory that the program really used. Reserved "
                   "is all that it asked for. Rows in brackets are memory outside the heap, "
                   "measured as each rank ended.",
    .columns = columns,
    .compared = {"heap"},
    .row_size = sizeof(struct heap_row),
    .state_size = sizeof(struct heap_model),
    .add_rank = add_rank,
    .end = end,
    .find = find,
    .clear = clear,
    .if_full = {TABLE_heap_site, "call paths that allocate", "their memory has no line"},
    .list = list,
};

const struct heap_model *profile_heap(const struct profile *profile)
{
    for (size_t i = 0; profile && i < profile->merged_count; i++)
        if (profile_tables[i] == &heap_table)
            return profile->merged[i].state;
    return NULL;
}

const struct rank_memory *heap_rank(const struct heap_model *model, int32_t rank)
{
    for (size_t i = 0; model && i < model->rank_count; i++)
        if (model->ranks[i].rank == rank)
            return &model->ranks[i];
    return NULL;
}
