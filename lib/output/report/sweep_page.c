/* A sweep's page: what went wrong, its results, how it scales, and every case. */
#include "output/report/report.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "output/report/html.h"
#include "output/report/sweep_sections.h"
#include "rundir/folder/files.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CASES = 2000 };

static void put_result(FILE *out, const struct case_figure *result, const char *name)
{
    char *text = case_result_text(result);
    if (!text)
        td_figure(out, NAN, "");
    else if (result->text)
        html_text_cell(out, text, false);
    else
        fprintf(out, "<td class=t data-v=%.17g>", result->median);
    html_value(out, result->text ? name : "", text, HTML_LONGEST_NAME);
    free(text);
}

static void draw_cell(FILE *out, struct cell_at at)
{
    const struct case_row *row = *(const struct case_row *const *)at.row;
    bool is_last = !at.column[1].source.type;
    if (is_last) {
        fputs("<td class=t>", out);
        if (row->has_report)
            html_link(out, row->folder, "report");
    } else if (at.column->source.get) {
        put_result(out, &row->results[case_column_position(at.column)], at.column->heading);
    } else {
        td_outcome(out, row->outcome);
    }
}

static void put_cases(FILE *out, const struct case_table *table, const char *csv, size_t csv_size)
{
    size_t count;
    const struct case_row **rows = cases_choose(table, MOST_CASES, &count);
    html_section(out, "cases", "Cases", NULL);
    fputs("<p class=lead>Where a profile covers the whole case, its time leaves out MPI's start "
          "and end. ",
          out);
    if (table->repeat > 1)
        fprintf(out, "Figures are medians of %zu repeats, with their ranges. ", table->repeat);
    fputs("The same table is in <a download=" RUNFILE_CASES " href='", out);
    html_csv_href(out, csv, csv_size);
    fputs("'>" RUNFILE_CASES "</a>. The links to reports work only in the sweep's folder.</p>\n",
          out);
    struct data_table described = cases_describe(table, rows, count);
    described.left_out = table->count - count;
    html_put_table(out, described, draw_cell);
    table_clear(&described);
    html_end_section(out);
    free(rows);
}

static void put_origin(FILE *out, const struct case_table *table)
{
    fputs("<p class=origin>", out);
    if (table->command) {
        fputs("<code>", out);
        html_text(out, table->command, HTML_LONGEST_SENTENCE);
        fputs("</code>", out);
    }
    const char *words[] = {"started", "last case ended"};
    int64_t dates[] = {table->first_unix_ms, table->last_unix_ms};
    for (size_t i = 0; i < COUNT_OF(dates); i++)
        if (dates[i]) {
            fprintf(out, " <span>%s ", words[i]);
            html_date(out, dates[i]);
            fputs("</span>", out);
        }
    fputs("</p>\n", out);
}

static int write_page(const struct case_table *table, const char *csv, size_t csv_size,
                      struct error *err)
{
    struct output page;
    if (html_open(&page, table->folder, table->name, table->outcome, table->text, err) < 0)
        return -1;
    put_origin(page.stream, table);
    html_end_head(page.stream);
    sweep_put_failures(page.stream, table);
    html_notes(page.stream, table->notes.items, table->notes.count);
    sweep_put_results(page.stream, table);
    sweep_put_scaling(page.stream, table);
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
