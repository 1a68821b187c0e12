/* Each result plotted against each swept value, with a line for each choice of the others. */
#include "output/report/sweep_sections.h"

#include "common/index.h"
#include "common/memory.h"
#include "common/sort.h"
#include "common/text.h"
#include "jobs/table/cases.h"
#include "output/report/chart.h"
#include "output/report/html.h"
#include "output/report/secrets.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { MOST_PLOTS = 24, MOST_AXES = 4, MOST_NAMES = 64 };

struct point {
    const struct case_row *row;
    uint32_t series;
    double x;
};

/* The cases, laid out along one of the swept values. */
struct layout {
    const char *name;
    struct point *points; /* by series, and then by x */
    size_t count;
    struct name_index series, categories; /* the second is empty if the values are numbers */
};

static bool varies(const struct case_table *table, const char *name)
{
    for (size_t i = 1; i < table->count; i++)
        if (strcmp(case_value(&table->rows[i], name), case_value(table->rows, name)) != 0)
            return true;
    return false;
}

/* True if cases that agree in NAME agree in OTHER too, as with values that belong together. */
static bool decides(const struct case_table *table, const char *name, const char *other)
{
    struct name_index seen = {0};
    const char **firsts = xcalloc(table->count, sizeof *firsts);
    bool agree = true;
    for (size_t i = 0; i < table->count && agree; i++) {
        const char **first = &firsts[name_index_add(&seen, case_value(&table->rows[i], name))];
        *first = *first ? *first : case_value(&table->rows[i], other);
        agree = strcmp(*first, case_value(&table->rows[i], other)) == 0;
    }
    free(firsts);
    name_index_clear(&seen);
    return agree;
}

static int by_series_then_x(const void *a, const void *b)
{
    const struct point *left = a, *right = b;
    return left->series != right->series ? SMALLER_FIRST(left->series, right->series)
                                         : SMALLER_FIRST(left->x, right->x);
}

static struct layout lay_out(const struct case_table *table, const char *name)
{
    struct layout layout = {.name = name};
    struct words others = {0};
    bool is_numeric = true;
    for (size_t i = 0; i < table->names.count && i < MOST_NAMES; i++)
        if (!decides(table, name, table->names.items[i]))
            words_append(&others, table->names.items[i], NULL);
    for (const struct case_row *row = table->rows; row < table->rows + table->count; row++) {
        if (!json_object_get(row->values, name))
            continue;
        char *label = case_label(table, row, &others);
        struct point *point = APPEND(layout.points, layout.count);
        *point = (struct point){row, name_index_add(&layout.series, label), 0};
        is_numeric &= text_to_number(case_value(row, name), &point->x);
        free(label);
    }
    for (size_t i = 0; i < layout.count && !is_numeric; i++)
        layout.points[i].x =
            name_index_add(&layout.categories, case_short_value(table, layout.points[i].row, name));
    SORT(layout.points, layout.count, by_series_then_x);
    words_clear(&others);
    return layout;
}

static void include(struct chart_axis *axis, double low, double high)
{
    axis->min = fmin(axis->min, low);
    axis->max = fmax(axis->max, high);
}

static bool is_drawn(const struct point *point, size_t result)
{
    /* Past this, the span of an axis would overflow. */
    const struct case_figure *figure = &point->row->results[result];
    return point->series < SWEEP_MOST_SERIES && fabs(figure->min) < 1e300 &&
           fabs(figure->max) < 1e300 && fabs(point->x) < 1e300;
}

/* Such values as 16, 32, 64 or 0.1, 0.3, 1: the last gap is far wider than the first. */
static bool spreads_by_factors(const struct layout *layout, const struct chart_axis *axis)
{
    double second = axis->max, last_but_one = axis->min;
    for (size_t i = 0; i < layout->count; i++) {
        double x = layout->points[i].x;
        second = x > axis->min ? fmin(second, x) : second;
        last_but_one = x < axis->max ? fmax(last_but_one, x) : last_but_one;
    }
    return axis->min > 0 && axis->max >= 4 * axis->min &&
           axis->max - last_but_one > 1.5 * (second - axis->min);
}

/* False if there is nothing to draw. */
static bool choose_axes(struct chart *chart, const struct layout *layout, size_t result)
{
    chart->x = (struct chart_axis){layout->name, INFINITY, -INFINITY, .fitted = true};
    chart->y = (struct chart_axis){NULL, INFINITY, -INFINITY, .fitted = true};
    for (const struct point *point = layout->points; point < layout->points + layout->count;
         point++)
        if (is_drawn(point, result)) {
            include(&chart->x, point->x, point->x);
            include(&chart->y, point->row->results[result].min, point->row->results[result].max);
        }
    if (layout->categories.count) {
        chart->x.names = (char *const *)layout->categories.names;
        include(&chart->x, 0, layout->categories.count - 1);
    }
    chart->x.doubling = !chart->x.names && spreads_by_factors(layout, &chart->x);
    chart->y.doubling =
        chart->y.min > 0 && chart->y.max >= (chart->x.doubling ? 8 : 100) * chart->y.min;
    return chart->y.min <= chart->y.max;
}

/* Of the best straight line on logarithmic axes: the order of a method, or the power of a cost. NaN
 * unless the points keep close to that line. */
static double slope_of(const struct chart_point *points, size_t count)
{
    double x = 0, y = 0, xx = 0, xy = 0, yy = 0;
    for (size_t i = 0; i < count; i++) {
        x += log(points[i].x) / (double)count;
        y += log(points[i].y) / (double)count;
    }
    for (size_t i = 0; i < count; i++) {
        double dx = log(points[i].x) - x, dy = log(points[i].y) - y;
        xx += dx * dx;
        xy += dx * dy;
        yy += dy * dy;
    }
    return count > 2 && xy * xy > 0.99 * xx * yy ? xy / xx : NAN;
}

/* Gives its slope. */
static double put_series(const struct chart *chart, const struct layout *layout, uint32_t series,
                         size_t result)
{
    const struct point **all = xcalloc(layout->count + 1, sizeof *all);
    size_t count = 0;
    for (const struct point *point = layout->points; point < layout->points + layout->count;
         point++)
        if (point->series == series && is_drawn(point, result))
            all[count++] = point;
    struct chart_point points[HTML_MOST_ROWS];
    size_t shown = html_row_limit(count);
    char style[24];
    snprintf(style, sizeof style, "s%u", series);
    for (size_t i = 0; i < shown; i++) {
        const struct point *point = all[i * (count - 1) / MAX(1, shown - 1)];
        const struct case_figure *figure = &point->row->results[result];
        points[i] = (struct chart_point){point->x, figure->median};
        if (figure->min < figure->max)
            chart_span(chart, point->x, figure->min, figure->max, style);
    }
    if (!chart->x.names)
        chart_line(chart, points, shown, style);
    chart_dots(chart, points, shown, style);
    free(all);
    return chart->x.doubling && chart->y.doubling ? slope_of(points, shown) : NAN;
}

static bool has_points(const struct layout *layout, uint32_t series, size_t result)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->points[i].series == series && is_drawn(&layout->points[i], result))
            return true;
    return false;
}

static void put_plot(struct chart *chart, const struct layout *layout, size_t result,
                     const char *name)
{
    FILE *out = chart->out;
    uint32_t count = MIN(layout->series.count, SWEEP_MOST_SERIES);
    double slopes[SWEEP_MOST_SERIES];
    fputs("<div>", out);
    chart_begin(chart, name);
    for (uint32_t i = 0; i < count; i++)
        slopes[i] = put_series(chart, layout, i, result);
    chart_end(chart);
    fputs("<p class=legend>", out);
    for (uint32_t i = 0; i < count; i++) {
        const char *label = layout->series.names[i];
        if ((!*label && isnan(slopes[i])) || !has_points(layout, i, result))
            continue;
        fprintf(out, "<span><i class=s%u></i>", i);
        html_text(out, label, HTML_LONGEST_NAME);
        if (!isnan(slopes[i]))
            fprintf(out, "%sslope %.2f", *label ? ": " : "", slopes[i]);
        fputs("</span>", out);
    }
    if (layout->series.count > count)
        fprintf(out, "<span>%u more are in the table</span>", layout->series.count - count);
    if (layout->count > (size_t)layout->series.count * HTML_MOST_ROWS)
        fprintf(out, "<span>%d evenly chosen points of each line</span>", HTML_MOST_ROWS);
    fputs("</p></div>\n", out);
}

/* Of values that belong together, the first stands for all. */
static size_t lay_out_all(const struct case_table *table, struct layout *layouts)
{
    size_t count = 0;
    for (size_t i = 0; i < table->names.count && i < MOST_NAMES && count < MOST_AXES; i++) {
        const char *name = table->names.items[i];
        bool is_new = varies(table, name) && !secret_is_name(name, strlen(name));
        for (size_t j = 0; j < count && is_new; j++)
            is_new =
                !decides(table, layouts[j].name, name) || !decides(table, name, layouts[j].name);
        if (is_new)
            layouts[count++] = lay_out(table, name);
    }
    return count;
}

void sweep_put_results(FILE *out, const struct case_table *table)
{
    struct layout layouts[MOST_AXES];
    size_t axes = table->results.count ? lay_out_all(table, layouts) : 0, plots = 0;
    for (size_t i = 0; i < table->results.count * axes; i++) {
        struct chart chart = {.out = out};
        if (!choose_axes(&chart, &layouts[i % axes], i / axes) || plots++ >= MOST_PLOTS)
            continue;
        if (plots == 1) {
            html_section(
                out, "results", "Results",
                table->repeat > 1
                    ? "Each point is the median of its repeats, and its bar is their range."
                    : NULL);
            fputs("<div class='pair even'>", out);
        }
        put_plot(&chart, &layouts[i % axes], i / axes, table->results.items[i / axes]);
    }
    fputs(plots ? "</div>" : "", out);
    if (plots > MOST_PLOTS)
        fprintf(out,
                "<p class=note>%zu more plots are left out; " RUNFILE_CASES
                " has their figures.</p>\n",
                plots - MOST_PLOTS);
    if (plots)
        html_end_section(out);
    for (size_t i = 0; i < axes; i++) {
        free(layouts[i].points);
        name_index_clear(&layouts[i].series);
        name_index_clear(&layouts[i].categories);
    }
}
