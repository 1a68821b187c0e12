/* Putting the sampled functions, lines and call tree in their final order. */
#include "analysis/tables/merger.h"

#include "analysis/profile/order.h"
#include "common/memory.h"
#include "common/sort.h"

/* Functions that were met only as call sites, or only while idle, are dropped.
 * Returns where each went, for the caller to free. */
static uint32_t *order_functions(struct samples *samples)
{
    size_t count = samples->function_count, kept = 0;
    struct branch *branches = xcalloc(count, sizeof *branches);
    for (size_t i = 0; i < count; i++) {
        struct function_row *row = &samples->functions[i];
        spread_end(&row->self_s, samples->time_s.count);
        spread_end(&row->total_s, samples->time_s.count);
        /* Those with no time of their own follow the rest, by their total. */
        double weight = row->self_s.sum > 0 ? row->self_s.sum : -1 / (1 + row->total_s.sum);
        branches[i] = (struct branch){INDEX_ABSENT, row->total_s.count ? weight : -2};
        kept += row->total_s.count > 0;
    }
    uint32_t *positions = order_depth_first(branches, (uint32_t)count);
    struct function_row *rows = xcalloc(count, sizeof *rows);
    for (size_t i = 0; i < count; i++)
        rows[positions[i]] = samples->functions[i];
    free(branches);
    free(samples->functions);
    samples->functions = rows;
    samples->function_count = kept;
    return positions;
}

static void order_entries(struct samples *samples, struct sample_merge *merge,
                          const uint32_t *function_positions)
{
    size_t count = merge->entry_count;
    struct branch *branches = xcalloc(count, sizeof *branches);
    for (size_t i = 0; i < count; i++) {
        struct tree_entry *entry = &merge->tree[i].entry;
        spread_end(&entry->total_s, samples->time_s.count);
        entry->function = function_positions[entry->function];
        branches[i] = (struct branch){merge->tree[i].parent, entry->total_s.sum};
    }
    uint32_t *positions = order_depth_first(branches, (uint32_t)count);
    free(branches);
    samples->tree = xcalloc(count, sizeof *samples->tree);
    for (size_t i = 0; i < count; i++)
        samples->tree[positions[i]] = merge->tree[i].entry;
    free(positions);
    /* Those that were met only while idle are dropped. */
    for (size_t i = 0; i < count; i++)
        if (samples->tree[i].total_s.count)
            samples->tree[samples->tree_count++] = samples->tree[i];
}

static int by_line_time(const void *left, const void *right)
{
    const struct line_row *a = left, *b = right;
    int order = LARGER_FIRST(a->time_s.sum, b->time_s.sum);
    return order ? order : SMALLER_FIRST(a->place.line, b->place.line);
}

static void order_lines(struct samples *samples, struct symbols *symbols)
{
    for (size_t i = 0; i < samples->line_count; i++) {
        spread_end(&samples->lines[i].time_s, samples->time_s.count);
        samples->lines[i].text = symbols_source(symbols, &samples->lines[i].place, 0);
    }
    SORT(samples->lines, samples->line_count, by_line_time);
}

static int by_function_and_line(const void *left, const void *right)
{
    const struct line_cost *a = left, *b = right;
    int order = SMALLER_FIRST(a->function, b->function);
    order = order ? order : SMALLER_FIRST(a->line, b->line);
    return order ? order : LARGER_FIRST(a->callee, b->callee);
}

static void order_costs(struct samples *samples, const uint32_t *function_positions)
{
    for (size_t i = 0; i < samples->cost_count; i++) {
        struct line_cost *cost = &samples->costs[i];
        cost->function = function_positions[cost->function];
        if (cost->callee != INDEX_ABSENT)
            cost->callee = function_positions[cost->callee];
    }
    SORT(samples->costs, samples->cost_count, by_function_and_line);
}

void merge_samples_end(struct merger *merger)
{
    struct samples *samples = &merger->profile->samples;
    struct sample_merge *merge = &merger->samples;
    pair_index_clear(&merge->entries);
    merge_paths_clear(merge);
    pair_index_clear(&merge->costs);
    spread_end(&samples->time_s, 0);
    samples->achieved_hz = merge->cpu_s > 0 ? (double)samples->taken / merge->cpu_s : 0;

    uint32_t *function_positions = order_functions(samples);
    order_entries(samples, merge, function_positions);
    order_lines(samples, merger->code.symbols);
    order_costs(samples, function_positions);
    free(function_positions);
    free(merge->tree);
}
