/* Sampled stacks, as functions, lines and one call tree. */
#include "profile/merge.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past this many nodes, time on a new path goes to its last caller that has one. */
enum { NODE_LIMIT = 1 << 19 };

/* How far down a stack the merge has come. Each is INDEX_ABSENT above a root. */
struct position {
    uint32_t node, spot;
    uint32_t line; /* the spot that time here counts on */
};

/* One sample record of the rank at hand, in the terms that all ranks share. */
struct step {
    struct code code;
    uint32_t parent; /* an id, or 0 */
    /* MPI's own frames show under a call that has no wrapper. Their time goes to that call. */
    uint32_t counted_at;
    bool in_program; /* it or a caller is the user's code */
    bool waiting;    /* below the user's code, it is in a function that waits for other threads */
    double self_s, blocked_s, total_s, total_blocked_s;
    struct position end;
};

static uint32_t spot_at(const struct merger *merger, const struct code *code, uint32_t n)
{
    return merger->code.code_spots[code->first + n];
}

static struct function_row *function_of(const struct merger *merger, uint32_t spot)
{
    return &merger->profile->samples.functions[merger->code.spots[spot].function];
}

static bool is_waiting_function(const char *name)
{
    static const char *const words[] = {"wait", "poll", "select", "join", "barrier"};
    for (size_t i = 0; name && i < COUNT_OF(words); i++)
        if (strstr(name, words[i]))
            return true;
    return false;
}

/* A worker thread that is blocked is mostly waiting for work, which holds nothing up. */
static bool note_idling(const struct merger *merger, struct step *step, const struct step *parent)
{
    step->in_program = parent->in_program;
    step->waiting = parent->waiting;
    for (uint32_t n = 0; n < step->code.count; n++) {
        const struct frame *frame = merger->code.spots[spot_at(merger, &step->code, n)].frame;
        step->in_program |= frame->own;
        step->waiting = !frame->own && (step->waiting || is_waiting_function(frame->function));
    }
    return !step->in_program || step->waiting;
}

static void read_step(struct merger *merger, struct step *steps, uint32_t id)
{
    const struct sample_record *record = &VIEW_RECORDS(merger->view, sample)[id - 1];
    struct step *step = &steps[id];
    step->parent = record->parent < id ? record->parent : 0;
    const struct step *parent = &steps[step->parent];
    step->counted_at = parent->counted_at;
    if (!step->counted_at) {
        step->code = code_find(merger, record->code);
        if (function_of(merger, spot_at(merger, &step->code, step->code.count - 1))->is_mpi)
            step->counted_at = id;
    }

    double blocked_s = (double)record->blocked_ns / 1e9;
    if (record->flags & SAMPLE_OTHER_THREAD && note_idling(merger, step, parent) && !record->call) {
        merger->profile->samples.idle_s += blocked_s;
        blocked_s = 0;
    }
    struct step *counted = step->counted_at ? &steps[step->counted_at] : step;
    counted->self_s += (double)record->running_ns / 1e9 + blocked_s;
    counted->blocked_s += blocked_s;
    if (!record->call && !(record->flags & SAMPLE_OTHER_THREAD))
        merger->row->work_s += blocked_s;
}

/* Step 0 stands above the roots. The caller frees the array. */
static struct step *read_steps(struct merger *merger)
{
    uint32_t count = VIEW_COUNT(merger->view, sample);
    struct step *steps = xcalloc((size_t)count + 1, sizeof *steps);
    steps[0] = (struct step){.end = {INDEX_ABSENT, INDEX_ABSENT, INDEX_ABSENT}};
    for (uint32_t id = 1; id <= count; id++)
        read_step(merger, steps, id);
    for (struct step *step = &steps[count]; step > steps; step--) {
        step->total_s += step->self_s;
        step->total_blocked_s += step->blocked_s;
        steps[step->parent].total_s += step->total_s;
        steps[step->parent].total_blocked_s += step->total_blocked_s;
    }
    return steps;
}

static bool has_caller(const struct sample_merge *merge, uint32_t node, uint32_t function)
{
    for (; node != INDEX_ABSENT; node = merge->tree[node].parent)
        if (merge->tree[node].node.function == function)
            return true;
    return false;
}

/* Count TOTAL_S for a call of FUNCTION from the node at *AT, and move there if the tree has room.
 * Returns whether it is the function's outermost call on that stack. */
static bool enter(struct merger *merger, uint32_t *at, uint32_t function, double total_s)
{
    struct sample_merge *merge = &merger->samples;
    uint32_t id = pair_index_find(&merge->nodes, *at, function);
    bool outermost;
    if (id != INDEX_ABSENT)
        outermost = merge->tree[id].outermost;
    else {
        outermost = !has_caller(merge, *at, function);
        if (merge->node_count < NODE_LIMIT || *at == INDEX_ABSENT) {
            id = pair_index_insert(&merge->nodes, *at, function);
            uint32_t depth = *at == INDEX_ABSENT ? 0 : merge->tree[*at].node.depth + 1;
            *APPEND(merge->tree, merge->node_count) =
                (struct growing_node){{.function = function, .depth = depth}, *at, outermost};
        }
    }
    if (id == INDEX_ABSENT)
        merge->pruned = true;
    else
        spread_add(&merge->tree[ *at = id].node.total_s, merger->rank, total_s);
    if (outermost)
        spread_add(&merger->profile->samples.functions[function].total_s, merger->rank, total_s);
    return outermost;
}

static void add_cost(struct merger *merger, uint32_t spot_id, uint32_t callee, double time_s,
                     double blocked_s)
{
    struct samples *samples = &merger->profile->samples;
    if (!merger->options.line_costs || spot_id == INDEX_ABSENT)
        return;
    const struct spot *spot = &merger->code.spots[spot_id];
    uint32_t id = pair_index_add(&merger->samples.costs, spot_id, callee);
    if (id == samples->cost_count)
        *APPEND(samples->costs, samples->cost_count) = (struct line_cost){
            spot->function, callee, spot->frame->file, (uint32_t)spot->frame->line, 0, 0};
    samples->costs[id].time_s += time_s;
    samples->costs[id].blocked_s += blocked_s;
}

static void call_spot(struct merger *merger, struct position *at, uint32_t spot, double time_s,
                      double blocked_s)
{
    uint32_t function = merger->code.spots[spot].function;
    /* Direct recursion is one node, and so is a run of nameless frames in one library. */
    bool is_inside =
        at->node != INDEX_ABSENT && merger->samples.tree[at->node].node.function == function;
    if (!is_inside && enter(merger, &at->node, function, time_s))
        add_cost(merger, at->spot, function, time_s, blocked_s);
    at->spot = spot;
}

static void call_code(struct merger *merger, struct position *at, struct code code, double time_s,
                      double blocked_s)
{
    for (uint32_t n = 0; n < code.count; n++)
        call_spot(merger, at, spot_at(merger, &code, n), time_s, blocked_s);
    at->line = code.line != INDEX_ABSENT ? code.line : at->line;
}

/* Count the samples that ended AT. */
static void add_self(struct merger *merger, const struct position *at, double time_s,
                     double blocked_s)
{
    struct samples *samples = &merger->profile->samples;
    struct function_row *function = function_of(merger, at->spot);
    spread_add(&function->self_s, merger->rank, time_s);
    function->blocked_s += blocked_s;
    merger->samples.tree[at->node].node.self_s += time_s;
    merger->samples.tree[at->node].node.blocked_s += blocked_s;
    add_cost(merger, at->spot, INDEX_ABSENT, time_s, blocked_s);
    if (at->line == INDEX_ABSENT)
        return;

    uint32_t id = pair_index_add(&merger->samples.lines, at->line, 0);
    if (id == samples->line_count)
        APPEND(samples->lines, samples->line_count)->place = *merger->code.spots[at->line].frame;
    struct line_row *line = &samples->lines[id];
    spread_add(&line->time_s, merger->rank, time_s);
    line->mpi_s += function->is_mpi ? time_s : 0;
    line->blocked_s += function->is_mpi ? 0 : blocked_s;
}

static void add_step(struct merger *merger, struct step *step, const struct step *parent,
                     const struct sample_record *record)
{
    struct position at = parent->end;
    if (!(record->flags & SAMPLE_GAP))
        call_code(merger, &at, code_between(merger, &parent->code, spot_at(merger, &step->code, 0)),
                  step->total_s, step->total_blocked_s);
    else if (!step->parent && record->code)
        call_spot(merger, &at, code_of_lost_callers(merger), step->total_s, step->total_blocked_s);
    call_code(merger, &at, step->code, step->total_s, step->total_blocked_s);
    if (record->flags & SAMPLE_NO_LINE && step->code.line != INDEX_ABSENT)
        at.line = INDEX_ABSENT;
    step->end = at;
    if (step->self_s == 0)
        return;
    if (record->call) {
        uint32_t spot = code_of_call(merger, record->call);
        call_code(merger, &at, code_between(merger, &step->code, spot), step->self_s,
                  step->blocked_s);
        call_spot(merger, &at, spot, step->self_s, step->blocked_s);
    }
    add_self(merger, &at, step->self_s, step->blocked_s);
}

void samples_add_rank(struct merger *merger)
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
    if (!VIEW_COUNT(view, sample) && !VIEW_COUNT(view, sampling))
        return;

    struct step *steps = read_steps(merger);
    for (uint32_t id = 1; id <= VIEW_COUNT(view, sample); id++)
        if (steps[id].total_s > 0)
            add_step(merger, &steps[id], &steps[steps[id].parent], VIEW_GET(view, sample, id));
    spread_add(&samples->time_s, merger->rank, steps[0].total_s);
    samples->blocked_s += steps[0].total_blocked_s;
    free(steps);
}
