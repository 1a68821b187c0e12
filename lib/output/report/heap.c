/* Who held the memory: over time, by line, and by call path. */
#include "output/report/sections.h"

#include "analysis/tables/heap.h"
#include "common/memory.h"
#include "common/sort.h"
#include "output/export/flame.h"
#include "output/report/chart.h"
#include "output/report/html.h"

#include <math.h>
#include <stdlib.h>

static void put_curve(const struct chart *chart, const struct heap_chart *heap, const double *bytes,
                      size_t number)
{
    struct chart_point points[HEAP_POINTS];
    char style[8];
    for (size_t i = 0; i < heap->points; i++)
        points[i] = (struct chart_point){(double)i * heap->step_s, bytes[i]};
    snprintf(style, sizeof style, "s%zu", number);
    chart_line(chart, points, heap->points, style);
}

static void put_chart(FILE *out, const struct heap_chart *heap)
{
    if (heap->points < 2)
        return;
    struct chart chart = {out,
                          {.title = "time since the start",
                           .max = (double)(heap->points - 1) * heap->step_s,
                           .unit = AXIS_SECONDS},
                          {.max = fmax(heap->top_bytes, 1), .unit = AXIS_BYTES}};
    char title[80];
    snprintf(title, sizeof title, "The largest lines on rank %d, which had most", heap->rank);
    chart_begin(&chart, title);
    put_curve(&chart, heap, heap->resident, 0);
    for (size_t i = 0; i < HEAP_CURVES && heap->places[i]; i++)
        put_curve(&chart, heap, heap->lines[i], i + 1);
    chart_end(&chart);
    fputs("<p class=legend><span><i class=s0></i>all its memory</span>", out);
    for (size_t i = 0; i < HEAP_CURVES && heap->places[i]; i++) {
        char *place = frame_phrase(heap->places[i]);
        fprintf(out, "<span><i class=s%zu></i>", i + 1);
        html_text(out, place, HTML_LONGEST_NAME);
        fputs("</span>", out);
        free(place);
    }
    fputs("</p>\n", out);
}

static int by_parent_then_size(const void *left, const void *right, void *nodes)
{
    const struct heap_node *a = (const struct heap_node *)nodes + *(const uint32_t *)left;
    const struct heap_node *b = (const struct heap_node *)nodes + *(const uint32_t *)right;
    return a->parent != b->parent ? LARGER_FIRST(b->parent, a->parent)
                                  : LARGER_FIRST(a->bytes.sum, b->bytes.sum);
}

struct layout {
    const struct heap_model *model;
    uint32_t *order, *first_child; /* places in `order`; the last is for the roots */
    struct samples tree;
};

/* The depth is bounded by that of a call path. */
static void add_callees(struct layout *layout, uint32_t parent) /* NOLINT(misc-no-recursion) */
{
    const struct heap_model *model = layout->model;
    struct samples *tree = &layout->tree;
    for (size_t at = layout->first_child[parent == INDEX_ABSENT ? model->node_count : parent];
         at < model->node_count && model->nodes[layout->order[at]].parent == parent; at++) {
        const struct heap_node *node = &model->nodes[layout->order[at]];
        *APPEND(tree->tree, tree->tree_count) =
            (struct tree_entry){.function = (uint32_t)tree->function_count,
                                .depth = node->depth,
                                .total_s = node->bytes};
        *APPEND(tree->functions, tree->function_count) =
            (struct function_row){.name = frame_name(node->frame), .place = *node->frame};
        if (parent == INDEX_ABSENT) {
            tree->time_s.sum += node->bytes.sum;
            tree->time_s.avg += node->bytes.avg;
        }
        add_callees(layout, layout->order[at]);
    }
}

static void put_flame(FILE *out, const struct heap_model *model)
{
    size_t count = model->node_count;
    if (!count)
        return;
    struct layout layout = {.model = model,
                            .order = xcalloc(count, sizeof(uint32_t)),
                            .first_child = xcalloc(count + 1, sizeof(uint32_t))};
    for (uint32_t i = 0; i < count; i++)
        layout.order[i] = i;
    qsort_r(layout.order, count, sizeof *layout.order, by_parent_then_size, model->nodes);
    for (uint32_t at = (uint32_t)count; at-- > 0;) {
        uint32_t parent = model->nodes[layout.order[at]].parent;
        layout.first_child[parent == INDEX_ABSENT ? count : parent] = at;
    }
    add_callees(&layout, INDEX_ABSENT);
    fputs("<h3>The peak of each call path</h3>", out);
    flame_write_figure(out, &layout.tree, text_bytes, html_text);
    for (size_t i = 0; i < layout.tree.function_count; i++)
        free((char *)layout.tree.functions[i].name);
    free(layout.tree.functions);
    free(layout.tree.tree);
    free(layout.order);
    free(layout.first_child);
}

void section_heap(FILE *out, const struct profile *profile)
{
    struct data_table table = profile_list(profile, &heap_table, IN_HTML, HTML_MOST_ROWS);
    if (table.count) {
        html_section(out, "heap", table.title, table.lead);
        put_chart(out, &profile_heap(profile)->chart);
        html_put_table(out, table, NULL);
        put_flame(out, profile_heap(profile));
        html_end_section(out);
    }
    table_clear(&table);
}
