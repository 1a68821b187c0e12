/* Random pausing: a line that is on a share of the stacks costs that share of the time. */
#include "analysis/pause/pause.h"

#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "common/sort.h"
#include "common/text.h"

#include <math.h>
#include <stdlib.h>

struct tally_line {
    uint32_t id;
    struct frame frame;
    size_t stacks, innermost;
    size_t last_stack, in_this_pause;
    double sum, sum_of_squares; /* of its share in each pause */
};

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
        add_stack(tally, &snapshot->sightings[i].stack);
    for (struct tally_line *line = tally->lines; line < tally->lines + tally->line_count; line++) {
        double share = (double)line->in_this_pause / (double)snapshot->count;
        line->sum += share;
        line->sum_of_squares += share * share;
        line->stacks += line->in_this_pause;
        line->in_this_pause = 0;
    }
}

struct estimate {
    double share, low, high;
};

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

void tally_print(FILE *out, struct tally *tally, struct symbols *symbols)
{
    enum { MOST_LINES = 30 };
    SORT(tally->lines, tally->line_count, compare_shares);
    fprintf(out, "%zu stacks from %zu pauses\n\n%9s %12s %9s  %s\n", tally->stacks, tally->pauses,
            "On stack", "95% range", "Innermost", "Line");
    size_t shown = 0;
    for (const struct tally_line *line = tally->lines;
         line < tally->lines + tally->line_count && shown++ < MOST_LINES; line++) {
        struct estimate estimate = estimate_share(tally, line);
        const char *source = symbols_source(symbols, &line->frame, 0);
        char *phrase = frame_phrase(&line->frame), *text = xstrndup(source ? source : "", 200);
        fprintf(out, "%8.0f%% %4.0f to %3.0f%% %8.0f%%  %s%s%.60s\n", 100 * estimate.share,
                100 * estimate.low, 100 * estimate.high,
                100 * (double)line->innermost / (double)tally->stacks, phrase, source ? "   " : "",
                text_trim(text));
        free(text);
        free(phrase);
    }
}

json_t *tally_json(struct tally *tally)
{
    json_t *lines = json_array();
    SORT(tally->lines, tally->line_count, compare_shares);
    for (const struct tally_line *line = tally->lines; line < tally->lines + tally->line_count;
         line++) {
        struct estimate estimate = estimate_share(tally, line);
        json_t *entry = frame_json(&line->frame);
        json_object_update_new(entry, json_pack("{sf sf sf sf}", "share", estimate.share, "low",
                                                estimate.low, "high", estimate.high, "innermost",
                                                (double)line->innermost / (double)tally->stacks));
        json_array_append_new(lines, entry);
    }
    return json_pack("{sI sI so}", "pauses", (json_int_t)tally->pauses, "stacks",
                     (json_int_t)tally->stacks, "lines", lines);
}

void tally_clear(struct tally *tally)
{
    pair_index_clear(&tally->ids);
    free(tally->lines);
    *tally = (struct tally){0};
}
