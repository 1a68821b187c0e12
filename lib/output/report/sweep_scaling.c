/* How a sweep scales: speed-up and efficiency against the cores. */
#include "output/report/sweep_sections.h"

#include "common/memory.h"
#include "jobs/table/cases.h"
#include "output/report/chart.h"
#include "output/report/html.h"

#include <math.h>
#include <sys/param.h>

static size_t series_shown(const struct case_table *table)
{
    return table->series_count < SWEEP_MOST_SERIES ? table->series_count : SWEEP_MOST_SERIES;
}

/* Each series is measured from its problem's smallest case, and so has its own ideal. */
static void put_series(const struct chart *chart, const struct case_series *series, size_t number,
                       bool of_speedup)
{
    size_t count = html_row_limit(series->count);
    struct chart_point points[HTML_MOST_ROWS] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct case_row *row = series->rows[i * (series->count - 1) / MAX(1, count - 1)];
        points[i] = (struct chart_point){(double)case_cores(row),
                                         of_speedup ? row->speedup : row->efficiency};
    }
    double first = (double)case_cores(series->base), last = points[count - 1].x;
    struct chart_point ideal[] = {{first, 1}, {last, of_speedup ? last / first : 1}};
    char style[24];
    snprintf(style, sizeof style, "s%zu", number);
    chart_line(chart, ideal, COUNT_OF(ideal), "ideal");
    chart_line(chart, points, count, style);
    chart_dots(chart, points, count, style);
}

static void put_plot(FILE *out, const struct case_table *table, bool of_speedup)
{
    struct chart chart = {out,
                          {"cores: ranks times threads", INFINITY, 0, .doubling = true},
                          {.min = of_speedup,
                           .max = 1,
                           .unit = of_speedup ? AXIS_NUMBER : AXIS_PERCENT,
                           .doubling = of_speedup}};
    for (size_t i = 0; i < series_shown(table); i++)
        for (size_t j = 0; j < table->series[i].count; j++) {
            const struct case_row *row = table->series[i].rows[j];
            chart.x.min = fmin(chart.x.min, (double)case_cores(row));
            chart.x.max = fmax(chart.x.max, (double)case_cores(row));
            chart.y.min = fmin(chart.y.min, exp2(floor(log2(row->speedup))));
            chart.y.max = fmax(chart.y.max, of_speedup ? row->speedup / fmin(row->efficiency, 1)
                                                       : row->efficiency);
        }
    chart_begin(&chart, !of_speedup ? "Efficiency" : table->weak ? "Scaled speed-up" : "Speed-up");
    for (size_t i = 0; i < series_shown(table); i++)
        put_series(&chart, &table->series[i], i, of_speedup);
    chart_end(&chart);
}

void sweep_put_scaling(FILE *out, const struct case_table *table)
{
    if (!table->series_count)
        return;
    html_section(out, "scaling", table->weak ? "Weak scaling" : "Strong scaling",
                 table->weak ? "Taking each core's work to be the same, against the case with the "
                               "fewest cores."
                             : "Taking the problem to be the same, against the case with the "
                               "fewest cores.");
    fputs("<div class='pair even'>", out);
    put_plot(out, table, true);
    put_plot(out, table, false);
    fputs("</div><p class=legend>", out);
    for (size_t i = 0; i < series_shown(table); i++) {
        fprintf(out, "<span><i class=s%zu></i>", i);
        html_text(out, *table->series[i].label ? table->series[i].label : "measured",
                  HTML_LONGEST_NAME);
        fputs("</span>", out);
    }
    fputs("<span><i class=ideal></i>ideal</span></p>\n", out);
    if (table->series_count > SWEEP_MOST_SERIES)
        fprintf(out, "<p class=note>%zu more series are in the table.</p>\n",
                table->series_count - SWEEP_MOST_SERIES);
    html_end_section(out);
}
