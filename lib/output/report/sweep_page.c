/* A sweep's page: what went wrong, how it scales, and every case. */
#include "output/report/report.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "output/report/chart.h"
#include "output/report/html.h"
#include "rundir/folder/files.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CASES = 2000, MOST_COLUMNS = 12, MOST_SERIES = 8, MOST_FAILURES = 10 };
enum { LONGEST_VALUE = 40 };

static void put_link(FILE *out, const struct case_row *row, const char *text)
{
    if (row->status.state > JOB_RUNNING)
        html_link(out, row->folder, text);
    else
        html_text(out, text, HTML_LONGEST_NAME);
}

static void put_failures(FILE *out, const struct case_table *table)
{
    size_t wrong = 0;
    for (const struct case_row *row = table->rows; row < table->rows + table->count; row++) {
        if (!row->verdict || wrong++ >= MOST_FAILURES)
            continue;
        if (wrong == 1)
            html_section(out, "findings", "What went wrong",
                         "Running the sweep again does these cases, and any whose program or "
                         "input files have changed.");
        fputs("<div class='finding fault'><p>", out);
        put_link(out, row, row->folder);
        fputs("<br>", out);
        html_text(out, row->verdict, HTML_LONGEST_SENTENCE);
        fputs("</p></div>\n", out);
    }
    if (wrong > MOST_FAILURES)
        fprintf(out, "<p class=note>%zu more are in the table and in cases.csv.</p>\n",
                wrong - MOST_FAILURES);
    if (wrong)
        html_end_section(out);
}

static size_t series_shown(const struct case_table *table)
{
    return table->series_count < MOST_SERIES ? table->series_count : MOST_SERIES;
}

/* Each series is measured from its own first case, and so has its own ideal. */
static void put_series(const struct chart *chart, const struct case_series *series, size_t number,
                       bool of_speedup)
{
    size_t count = html_row_limit(series->count);
    struct chart_point points[HTML_MOST_ROWS] = {0};
    for (size_t i = 0; i < count; i++) {
        const struct case_row *row = series->rows[i * (series->count - 1) / (count - 1)];
        points[i] = (struct chart_point){(double)case_cores(row),
                                         of_speedup ? row->speedup : row->efficiency};
    }
    struct chart_point first = points[0], last = points[count - 1];
    struct chart_point ideal[] = {{first.x, 1}, {last.x, of_speedup ? last.x / first.x : 1}};
    char style[24];
    snprintf(style, sizeof style, "s%zu", number);
    chart_line(chart, ideal, COUNT_OF(ideal), "ideal");
    chart_line(chart, points, count, style);
    chart_dots(chart, points, count, style);
}

static void put_plot(FILE *out, const struct case_table *table, bool of_speedup)
{
    struct chart chart = {out,
                          500,
                          300,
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

static void put_scaling(FILE *out, const struct case_table *table)
{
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
    if (table->series_count > MOST_SERIES)
        fprintf(out, "<p class=note>%zu more series are in the table.</p>\n",
                table->series_count - MOST_SERIES);
    html_end_section(out);
}

static bool has_column(const struct case_table *table, size_t index)
{
    return index < MOST_COLUMNS && case_value_needs_column(table->names.items[index]);
}

static void put_case(FILE *out, const struct case_table *table, const struct case_row *row,
                     double longest_s)
{
    fputs("<td class=t><span class='badge ", out);
    html_text(out, row->outcome, LONGEST_VALUE);
    fputs("'>", out);
    html_text(out, row->outcome, LONGEST_VALUE);
    fputs("</span>", out);
    for (size_t i = 0; i < table->names.count; i++)
        if (has_column(table, i)) {
            fputs("<td>", out);
            html_value(out, table->names.items[i], case_value(row, table->names.items[i]),
                       LONGEST_VALUE);
        }
    td_count(out, row->ranks);
    td_count(out, row->threads);
    if (row->time_s > 0)
        fprintf(
            out,
            "<td data-v=%.6g class=share>%s<span><i class=compute style='width:%.1f%%'></i></span>",
            row->time_s, text_seconds(row->time_s).text, 100 * row->time_s / longest_s);
    else
        td_seconds(out, 0);
    if (table->series_count) {
        struct figure speedup;
        snprintf(speedup.text, sizeof speedup.text, "%.2f", row->speedup);
        td_figure(out, row->speedup, speedup.text);
        td_percent(out, row->efficiency, 1);
    }
    td_percent(out, row->mpi_share, 1);
    td_bytes(out, row->peak_memory_bytes);
    fputs("<td>", out);
    put_link(out, row, row->status.state > JOB_RUNNING ? "report" : "");
}

static void put_cases(FILE *out, const struct case_table *table, const char *csv, size_t csv_size)
{
    size_t count;
    const struct case_row **rows = cases_choose(table, MOST_CASES, &count);
    double longest_s = 0;
    for (size_t i = 0; i < count; i++)
        longest_s = fmax(longest_s, rows[i]->time_s);
    html_section(out, "cases", "Cases", NULL);
    fputs("<p class=lead>Where a profile covers the whole case, its time leaves out MPI's start "
          "and end. Also as "
          "<a download=" RUNFILE_CASES " href='",
          out);
    html_csv_href(out, csv, csv_size);
    fputs("'>" RUNFILE_CASES "</a>.</p>\n", out);
    html_table(out, "<Outcome");
    for (size_t i = 0; i < table->names.count; i++)
        if (has_column(table, i)) {
            fputs("<th>", out);
            html_text(out, table->names.items[i], LONGEST_VALUE);
        }
    html_headings(out, table->series_count ? "Ranks|Threads|Time|Speed-up|Efficiency"
                                           : "Ranks|Threads|Time");
    html_headings(out, "In MPI|Peak memory|Details");
    for (size_t i = 0; i < count; i++) {
        html_row(out, i);
        put_case(out, table, rows[i], longest_s);
    }
    html_end_table(out, count, table->count);
    html_end_section(out);
    free(rows);
}

static int write_page(const struct case_table *table, const char *csv, size_t csv_size,
                      struct error *err)
{
    struct output page;
    if (html_open(&page, table->folder, table->name, table->outcome, table->text, err) < 0)
        return -1;
    html_end_head(page.stream);
    put_failures(page.stream, table);
    html_notes(page.stream, table->notes.items, table->notes.count);
    if (table->series_count)
        put_scaling(page.stream, table);
    put_cases(page.stream, table, csv, csv_size);
    return html_close(&page, err);
}

int report_write_sweep(const struct case_table *table, struct error *err)
{
    char *csv;
    size_t size;
    FILE *stream = open_memstream(&csv, &size);
    if (!stream)
        return error_system(err, "writing cases.csv");
    cases_write_csv(stream, table);
    fclose(stream);
    int result = record_write_file(table->folder, RUNFILE_CASES, csv, err);
    if (result == 0)
        result = write_page(table, csv, size, err);
    free(csv);
    return result;
}
