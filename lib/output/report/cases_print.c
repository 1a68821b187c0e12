#include "output/report/cases_print.h"

#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "output/text/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SUMMARY_VERSION = 1, MOST_PRINTED = 40, MOST_VERDICTS = 10 };

static struct figure figure_of(const char *format, double value)
{
    struct figure figure = {"-"};
    if (!isnan(value))
        snprintf(figure.text, sizeof figure.text, format, value);
    return figure;
}

static void print_row(FILE *out, const struct case_table *table, const struct case_row *row,
                      int width)
{
    fprintf(out, "%-*s  %-10.10s %6" PRId64 " %7" PRId64 " %10s %5s", width, row->folder,
            row->outcome, row->ranks, row->threads,
            isnan(row->time_s) ? "-" : text_seconds(row->time_s).text,
            figure_of("%.0f%%", 100 * row->mpi_share).text);
    if (table->series_count)
        fprintf(out, " %8s %10s", figure_of("%.2f", row->speedup).text,
                figure_of("%.0f%%", 100 * row->efficiency).text);
    putc('\n', out);
}

void cases_print(FILE *out, const struct case_table *table)
{
    size_t count, verdicts = 0;
    const struct case_row **rows = cases_choose(table, MOST_PRINTED, &count);
    int width = 0;
    for (size_t i = 0; i < count; i++)
        width = (int)fmax(width, (double)strlen(rows[i]->folder));
    print_line(out, "Rankwise: sweep %s: %s", table->name, table->outcome);
    fprintf(out, "%s\n\n%-*s  %-10s %6s %7s %10s %5s%s\n", table->text, width, "Case", "Outcome",
            "Ranks", "Threads", "Time", "MPI", table->series_count ? " Speed-up Efficiency" : "");
    for (size_t i = 0; i < count; i++)
        print_row(out, table, rows[i], width);
    if (count < table->count)
        fprintf(out, "... and %zu more, in cases.csv\n", table->count - count);
    for (size_t i = 0; i < count && verdicts < MOST_VERDICTS; i++)
        if (rows[i]->verdict)
            print_line(out, verdicts++ ? "%s: %s" : "\n%s: %s", rows[i]->folder, rows[i]->verdict);
    for (size_t i = 0; i < table->notes.count; i++)
        print_line(out, i ? "Note: %s" : "\nNote: %s", table->notes.items[i]);
    free(rows);
}

static void put_field(FILE *out, const char *text)
{
    putc(',', out);
    text_put_csv(out, text ? text : "");
}

void cases_write_csv(FILE *out, const struct case_table *table)
{
    fputs("case", out);
    for (size_t i = 0; i < table->names.count; i++)
        if (case_value_needs_column(table->names.items[i]))
            put_field(out, table->names.items[i]);
    fputs(",ranks,threads,outcome,exit_status,time_s,speedup,efficiency,mpi_share,"
          "peak_memory_bytes,build_id,verdict\n",
          out);
    for (const struct case_row *row = table->rows; row < table->rows + table->count; row++) {
        text_put_csv(out, row->folder);
        for (size_t i = 0; i < table->names.count; i++)
            if (case_value_needs_column(table->names.items[i]))
                put_field(out, case_value(row, table->names.items[i]));
        fprintf(out, ",%" PRId64 ",%" PRId64, row->ranks, row->threads);
        put_field(out, row->outcome);
        double status = row->status.state > JOB_RUNNING ? (double)row->status.exit_status : NAN;
        double figures[] = {status,          row->time_s,    row->speedup,
                            row->efficiency, row->mpi_share, row->peak_memory_bytes};
        for (size_t i = 0; i < COUNT_OF(figures); i++)
            put_field(out, isnan(figures[i])
                               ? ""
                               : figure_of(figures[i] < 1e6 ? "%.6g" : "%.0f", figures[i]).text);
        put_field(out, row->build_id);
        put_field(out, row->verdict);
        putc('\n', out);
    }
}

static json_t *figure_json(double value)
{
    return isnan(value) ? json_null() : json_figure(value);
}

json_t *cases_json(const struct case_table *table)
{
    json_t *cases = json_array();
    for (const struct case_row *row = table->rows; row < table->rows + table->count; row++)
        json_array_append_new(
            cases,
            json_pack("{ss sO? sI sI so so so so so}", "folder", row->folder, "values", row->values,
                      "ranks", (json_int_t)row->ranks, "threads", (json_int_t)row->threads,
                      "outcome", json_text(row->outcome), "text", json_text(row->verdict), "time_s",
                      figure_json(row->time_s), "speedup", figure_json(row->speedup), "efficiency",
                      figure_json(row->efficiency)));
    return json_pack("{si so ss ss s[] sn s[] so}", "version", SUMMARY_VERSION, "run",
                     json_text(table->name), "outcome", table->outcome, "text", table->text,
                     "ranks_at_fault", "where", "findings", "cases", cases);
}
