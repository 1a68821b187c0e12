/* Random pausing: a line that is on a share of the stacks costs that share of the time. */
#include "analysis/pause/pause.h"

#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "common/sort.h"

#include <math.h>
#include <stdlib.h>

static struct tally_line *find_line(struct tally *tally, const struct frame *frame)
{
    uint64_t key = hash_number(hash_number(0, (uintptr_t)frame->function), (uintptr_t)frame->file);
    key = hash_number(key, frame->function ? (uint64_t)frame->line : frame->address);
    uint32_t id = pair_index_add(&tally->ids, key, 0);
    if (id == tally->line_count)
        *APPEND(tally->lines, tally->line_count) = (struct tally_line){.id = id, .frame = *frame};
    return &tally->lines[id];
}

static void add_stack(struct tally *tally, const struct stack *stack)
{
    bool innermost = true;
    tally->stacks++;
    for (size_t i = 0; i < stack->count; i++) {
        if (!stack->frames[i].frame.own)
            continue;
        struct tally_line *line = find_line(tally, &stack->frames[i].frame);
        line->innermost += innermost;
        innermost = false;
        /* A line that recursion puts on a stack twice is still on one stack. */
        line->in_this_pause += line->last_stack != tally->stacks;
        line->last_stack = tally->stacks;
    }
}

void tally_add(struct tally *tally, const struct snapshot *snapshot)
{
    tally->pauses++;
    for (size_t i = 0; i < snapshot->count; i++)
        add_stack(tally, &snapshot->threads[i].stack);
    for (struct tally_line *line = tally->lines; line < tally->lines + tally->line_count; line++) {
        double share = (double)line->in_this_pause / (double)snapshot->count;
        line->sum += share;
        line->sum_of_squares += share * share;
        line->stacks += line->in_this_pause;
        line->in_this_pause = 0;
    }
}

/* Wilson's 95% interval. Ranks in step tell no more than one rank does, so the number of trials is
 * the one that explains the scatter between pauses: at least the pauses, at most the stacks. */
static struct estimate estimate_share(const struct tally *tally, const struct tally_line *line)
{
    const double z = 1.96, pauses = (double)tally->pauses,
                 p = (double)line->stacks / (double)tally->stacks;
    double variance =
        pauses > 1 ? (line->sum_of_squares - line->sum * line->sum / pauses) / (pauses - 1) : 0;
    double n = variance > 1e-12
                   ? fmin(fmax(pauses * p * (1 - p) / variance, pauses), (double)tally->stacks)
                   : pauses;
    double centre = (p + z * z / (2 * n)) / (1 + z * z / n);
    double reach = z * sqrt(p * (1 - p) / n + z * z / (4 * n * n)) / (1 + z * z / n);
    return (struct estimate){p, fmax(0, fmin(p, centre - reach)), fmin(1, fmax(p, centre + reach))};
}

static int compare_shares(const void *left, const void *right)
{
    const struct tally_line *a = left, *b = right;
    if (a->stacks != b->stacks)
        return a->stacks > b->stacks ? -1 : 1;
    if (a->innermost != b->innermost)
        return LARGER_FIRST(a->innermost, b->innermost);
    return SMALLER_FIRST(a->id, b->id);
}

void tally_finish(struct tally *tally)
{
    for (size_t i = 0; i < tally->line_count; i++)
        tally->lines[i].estimate = estimate_share(tally, &tally->lines[i]);
    SORT(tally->lines, tally->line_count, compare_shares);
}

void tally_clear(struct tally *tally)
{
    pair_index_clear(&tally->ids);
    free(tally->lines);
    *tally = (struct tally){0};
}
