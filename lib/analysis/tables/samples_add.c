/* A rank's sampled times, added to the functions, the lines and the call tree. */
#include "analysis/tables/merger.h"

#include "analysis/tables/libraries.h"
#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

struct time {
    double all_s, blocked_s;
};

/* One sample record of the rank at hand. */
struct step {
    uint64_t key; /* a hash of it and all its callers, the same on every rank */
    uint32_t path;
    uint32_t parent; /* an id, or 0 */
    struct time own, below;
};

static void time_add(struct time *to, struct time more)
{
    to->all_s += more.all_s;
    to->blocked_s += more.blocked_s;
}

static void find_path(struct merger *merger, struct step *step, const struct step *parent,
                      const struct sample_record *record)
{
    struct sample_merge *merge = &merger->samples;
    uint64_t build = merge_code_build(merger, record->code);
    uint64_t kind = hash_number(0, build << 32 | (uint32_t)record->call << 16 | record->flags);
    step->key =
        hash_number(parent->key, kind + (build ? code_offset(record->code) : record->code != 0));
    step->path = 1 + pair_index_add(&merge->path_ids, step->key, 0);
    if (step->path == merge->path_count)
        merge_paths_add(merger, parent->path, record);
}

static void read_step(struct merger *merger, struct step *steps, uint32_t id)
{
    const struct sample_record *record = &VIEW_RECORDS(merger->view, sample)[id - 1];
    struct step *step = &steps[id];
    step->parent = record->parent < id ? record->parent : 0;
    find_path(merger, step, &steps[step->parent], record);
    double blocked_s = (double)record->blocked_ns * 1e-9;
    double running_s = (double)record->running_ns * 1e-9;
    const struct path *path = &merger->samples.paths[step->path];
    if (record->flags & SAMPLE_QUEUED) {
        merger->profile->samples.queued_s += running_s;
        running_s = 0;
    } else if (path->in_openmp && !record->call) {
        /* Spinning or asleep, it waits for work or for the other threads. */
        merger->profile->samples.idle_s += running_s + blocked_s;
        merge_library_spinning(merger, path->openmp_function, running_s);
        running_s = blocked_s = 0;
    } else if (record->blocked_ns && !record->call) {
        if (!(record->flags & SAMPLE_OTHER_THREAD))
            merger->row->work_s += blocked_s;
        else if (!path->in_program || path->waiting) {
            /* A worker thread that waits for work holds nothing up. */
            merger->profile->samples.idle_s += blocked_s;
            blocked_s = 0;
        }
    }
    step->own = (struct time){running_s + blocked_s, blocked_s};
}

static void add_cost(struct merger *merger, uint32_t spot_id, uint32_t callee, struct time time)
{
    struct samples *samples = &merger->profile->samples;
    const struct spot *spot = &merger->code.spots[spot_id];
    uint32_t id = pair_index_add(&merger->samples.costs, spot_id, callee);
    if (id == samples->cost_count)
        *APPEND(samples->costs, samples->cost_count) = (struct line_cost){
            spot->function, callee, spot->frame->file, (uint32_t)spot->frame->line, 0, 0};
    samples->costs[id].time_s += time.all_s;
    samples->costs[id].blocked_s += time.blocked_s;
}

static inline void add_calls(struct merger *merger, uint32_t first, uint32_t end, struct time time)
{
    struct sample_merge *merge = &merger->samples;
    struct function_row *functions = merger->profile->samples.functions;
    for (const struct sampled_call *call = merge->calls + first; first < end; first++, call++) {
        if (call->entry != INDEX_ABSENT)
            spread_add(&merge->tree[call->entry].entry.total_s, merger->rank, time.all_s);
        if (call->function == INDEX_ABSENT)
            continue;
        spread_add(&functions[call->function].total_s, merger->rank, time.all_s);
        if (merger->options.line_costs && call->from != INDEX_ABSENT)
            add_cost(merger, call->from, call->function, time);
    }
}

static struct line_row *line_of(struct samples *samples, struct spot *spot)
{
    if (!spot->line_row) {
        APPEND(samples->lines, samples->line_count)->place = *spot->frame;
        spot->line_row = (uint32_t)samples->line_count;
    }
    return &samples->lines[spot->line_row - 1];
}

/* Count the samples that ended AT. */
static void add_own(struct merger *merger, const struct position *at, struct time time)
{
    struct samples *samples = &merger->profile->samples;
    struct function_row *function = &samples->functions[merger->code.spots[at->spot].function];
    spread_add(&function->self_s, merger->rank, time.all_s);
    function->blocked_s += time.blocked_s;
    merge_library_time(merger, merger->code.spots[at->spot].function, time.all_s);
    merger->samples.tree[at->entry].entry.self_s += time.all_s;
    merger->samples.tree[at->entry].entry.blocked_s += time.blocked_s;
    if (merger->options.line_costs)
        add_cost(merger, at->spot, INDEX_ABSENT, time);
    if (at->line == INDEX_ABSENT)
        return;

    struct line_row *line = line_of(samples, &merger->code.spots[at->line]);
    spread_add(&line->time_s, merger->rank, time.all_s);
    line->mpi_s += function->is_mpi ? time.all_s : 0;
    line->blocked_s += function->is_mpi ? 0 : time.blocked_s;
}

/* All the steps below STEP have been added. */
static void add_step(struct merger *merger, const struct step *step, struct step *parent)
{
    const struct path *paths = merger->samples.paths, *path = &paths[step->path];
    struct time total = step->own;
    time_add(&total, step->below);
    /* MPI's own frames show under a call that has no wrapper. Their time goes to that call. */
    if (paths[parent->path].in_mpi) {
        time_add(&parent->own, total);
        return;
    }
    time_add(&parent->below, total);
    if (total.all_s > 0)
        add_calls(merger, path->first_call, path->first_own_call, total);
    if (step->own.all_s > 0) {
        add_calls(merger, path->first_own_call, path->end_call, step->own);
        add_own(merger, &path->own, step->own);
    }
}

void merge_samples(struct merger *merger)
{
    const struct view *view = merger->view;
    struct samples *samples = &merger->profile->samples;
    VIEW_EACH (view, sampling, sampling) {
        samples->asked_hz = fmax(samples->asked_hz, sampling->asked_hz);
        samples->taken += sampling->samples;
        samples->rooted += sampling->rooted;
        samples->lost += sampling->dropped;
        merger->samples.coarsened += sampling->coarsened;
        merger->samples.cpu_s += (double)sampling->cpu_ns / 1e9;
        merger->row->work_s += (double)sampling->work_cpu_ns / 1e9;
    }
    uint32_t count = VIEW_COUNT(view, sample);
    if (!count && !VIEW_COUNT(view, sampling))
        return;

    merge_paths_begin_rank(&merger->samples, count);
    struct step *steps =
        xcalloc((size_t)count + 1, sizeof *steps); /* the first is above the roots */
    for (uint32_t id = 1; id <= count; id++)
        read_step(merger, steps, id);
    for (const struct step *step = &steps[count]; step > steps; step--)
        add_step(merger, step, &steps[step->parent]);
    spread_add(&samples->time_s, merger->rank, steps[0].below.all_s);
    samples->blocked_s += steps[0].below.blocked_s;
    merger->row->work_s = fmax(merger->row->work_s - merger->row->io_s, 0);
    free(steps);
}
