/* Sampled stacks, as functions, lines and one call tree. */
#include "profile/merge.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Past this many nodes, time on a new path goes to its last caller that has one. */
enum { NODE_LIMIT = 1 << 19 };

/* One sample record of the rank at hand, in the terms that all ranks share. */
struct step {
    struct code code;
    uint32_t parent; /* an id, or 0 */
    uint32_t line;   /* the spot that its time counts on, or INDEX_ABSENT */
    uint32_t node;   /* where its callees go in the tree */
    /* MPI's own frames show under a call that has no wrapper. Their time goes to that call. */
    uint32_t counted_at;
    bool in_program; /* it or a caller is the user's code */
    bool waiting;    /* below the user's code, it is in a function that waits for other threads */
    double self_s, blocked_s, total_s, total_blocked_s;
};

static const struct spot *spot_at(const struct merger *merger, const struct code *code, uint32_t n)
{
    return &merger->code.spots[merger->code.code_spots[code->first + n]];
}

static const struct spot *innermost(const struct merger *merger, const struct step *step)
{
    return spot_at(merger, &step->code, step->code.count - 1);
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
        const struct frame *frame = spot_at(merger, &step->code, n)->frame;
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
        step->code = *code_find(merger, record->code);
        bool has_line = step->code.line != INDEX_ABSENT;
        step->line = !has_line                        ? parent->line
                     : record->flags & SAMPLE_NO_LINE ? INDEX_ABSENT
                                                      : step->code.line;
        if (merger->profile->samples.functions[innermost(merger, step)->function].is_mpi)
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
}

/* Step 0 stands above the roots. The caller frees the array. */
static struct step *read_steps(struct merger *merger)
{
    uint32_t count = VIEW_COUNT(merger->view, sample);
    struct step *steps = xcalloc((size_t)count + 1, sizeof *steps);
    steps[0] = (struct step){.line = INDEX_ABSENT, .node = INDEX_ABSENT};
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

static void add_cost(struct merger *merger, const struct spot *spot, uint32_t callee, double time_s,
                     double blocked_s)
{
    struct samples *samples = &merger->profile->samples;
    if (!merger->options.line_costs)
        return;
    uint32_t id = pair_index_add(&merger->samples.costs, spot - merger->code.spots, callee);
    if (id == samples->cost_count)
        *APPEND(samples->costs, samples->cost_count) = (struct line_cost){
            spot->function, callee, spot->frame->file, (uint32_t)spot->frame->line, 0, 0};
    samples->costs[id].time_s += time_s;
    samples->costs[id].blocked_s += blocked_s;
}

static void add_to_line(struct merger *merger, const struct step *step, bool in_mpi)
{
    struct samples *samples = &merger->profile->samples;
    uint32_t id = pair_index_add(&merger->samples.lines, step->line, 0);
    if (id == samples->line_count)
        APPEND(samples->lines, samples->line_count)->place = *merger->code.spots[step->line].frame;
    struct line_row *line = &samples->lines[id];
    spread_add(&line->time_s, merger->rank, step->self_s);
    line->mpi_s += in_mpi ? step->self_s : 0;
    line->blocked_s += in_mpi ? 0 : step->blocked_s;
}

/* Go from the spot CALLER, which is NULL above a root, into CALLEE. */
static void add_call(struct merger *merger, uint32_t *node, const struct spot *caller,
                     const struct spot *callee, double time_s, double blocked_s)
{
    /* Direct recursion is one node, and so is a run of nameless frames in one library. */
    if (*node != INDEX_ABSENT && merger->samples.tree[*node].node.function == callee->function)
        return;
    if (enter(merger, node, callee->function, time_s) && caller)
        add_cost(merger, caller, callee->function, time_s, blocked_s);
}

/* The samples that ended in STEP's own code, or in the MPI call that it made. */
static void add_self(struct merger *merger, const struct step *step, uint16_t call)
{
    uint32_t node = step->node;
    const struct spot *spot = call ? code_of_call(merger, call) : innermost(merger, step);
    if (call)
        add_call(merger, &node, innermost(merger, step), spot, step->self_s, step->blocked_s);
    add_cost(merger, spot, INDEX_ABSENT, step->self_s, step->blocked_s);
    struct function_row *row = &merger->profile->samples.functions[spot->function];
    spread_add(&row->self_s, merger->rank, step->self_s);
    row->blocked_s += step->blocked_s;
    merger->samples.tree[node].node.self_s += step->self_s;
    merger->samples.tree[node].node.blocked_s += step->blocked_s;
    if (step->line != INDEX_ABSENT)
        add_to_line(merger, step, row->is_mpi);
}

static void add_step(struct merger *merger, struct step *step, const struct step *parent,
                     uint16_t call)
{
    const struct spot *caller = step->parent ? innermost(merger, parent) : NULL;
    step->node = parent->node;
    for (uint32_t n = 0; n < step->code.count; n++) {
        const struct spot *spot = spot_at(merger, &step->code, n);
        add_call(merger, &step->node, caller, spot, step->total_s, step->total_blocked_s);
        caller = spot;
    }
    if (step->self_s > 0)
        add_self(merger, step, call);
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
    }
    if (!VIEW_COUNT(view, sample) && !VIEW_COUNT(view, sampling))
        return;

    struct step *steps = read_steps(merger);
    for (uint32_t id = 1; id <= VIEW_COUNT(view, sample); id++)
        if (steps[id].total_s > 0)
            add_step(merger, &steps[id], &steps[steps[id].parent],
                     VIEW_RECORDS(view, sample)[id - 1].call);
    spread_add(&samples->time_s, merger->rank, steps[0].total_s);
    samples->blocked_s += steps[0].total_blocked_s;
    free(steps);
}
