#include "output/report/cases_print.h"

#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "output/table/table.h"

#include <math.h>
#include <stdlib.h>

enum { SUMMARY_VERSION = 1, MOST_PRINTED = 40, MOST_VERDICTS = 10 };

void cases_print(FILE *out, const struct case_table *table)
{
    size_t count, verdicts = 0;
    const struct case_row **rows = cases_choose(table, MOST_PRINTED, &count);
    struct data_table described = cases_describe(table, rows, count);
    print_line(out, "Rankwise: sweep %s: %s", table->name, table->outcome);
    print_line(out, "%s", table->text);
    putc('\n', out);
    table_print(out, described);
    table_clear(&described);
    if (count < table->count)
        fprintf(out, "... and %zu more, in cases.csv\n", table->count - count);
    for (size_t i = 0; i < count && verdicts < MOST_VERDICTS && table->count > 1; i++)
        if (rows[i]->verdict)
            print_line(out, verdicts++ ? "%s: %s" : "\n%s: %s", rows[i]->folder, rows[i]->verdict);
    for (size_t i = 0; i < table->notes.count; i++)
        print_line(out, i ? "Note: %s" : "\nNote: %s", table->notes.items[i]);
    if (table->count == 1 && table->rows->verdict)
        print_line(out, "\nThe details are in %s/%s%s%s", table->folder, table->rows->folder,
                   table->rows->step ? "/" RUNFILE_STEP : "",
                   table->rows->step ? table->rows->step : "");
    free(rows);
}

void cases_write_csv(FILE *out, const struct case_table *table)
{
    size_t count;
    const struct case_row **rows = cases_choose(table, table->count, &count);
    struct data_table described = cases_describe(table, rows, count);
    table_write_csv(out, described);
    table_clear(&described);
    free(rows);
}

static json_t *figure_json(double value)
{
    return isnan(value) ? json_null() : json_figure(value);
}

static json_t *results_json(const struct case_table *table, const struct case_row *row)
{
    json_t *results = json_object();
    for (size_t i = 0; i < table->results.count; i++)
        json_object_set_new(results, table->results.items[i],
                            row->results[i].text ? json_text(row->results[i].text)
                                                 : figure_json(row->results[i].median));
    return results;
}

static json_t *range_json(struct case_figure figure)
{
    return json_pack("{so so}", "min", figure_json(figure.min), "max", figure_json(figure.max));
}

static void add_repeats(json_t *entry, const struct case_table *table, const struct case_row *row)
{
    json_t *spread = json_pack("{so}", "time_s", range_json(row->time_s)), *repeats = json_array();
    for (size_t i = 0; i < table->results.count; i++)
        json_object_set_new(spread, table->results.items[i], range_json(row->results[i]));
    for (const struct case_row *run = row->repeats; run < row->repeats + table->repeat; run++)
        json_array_append_new(repeats, json_pack("{ss so so so}", "folder", run->folder, "outcome",
                                                 json_text(run->outcome), "time_s",
                                                 figure_json(run->time_s.median), "results",
                                                 results_json(table, run)));
    json_t *values = json_copy((json_t *)row->values);
    json_object_del(values, "repeat");
    json_object_set_new(entry, "values", values);
    json_object_set_new(entry, "spread", spread);
    json_object_set_new(entry, "repeats", repeats);
}

static json_t *case_json(const struct case_table *table, const struct case_row *row)
{
    json_t *entry =
        json_pack("{ss sO? sI sI so so so so so}", "folder", row->folder, "values", row->values,
                  "ranks", (json_int_t)row->ranks, "threads", (json_int_t)row->threads, "outcome",
                  json_text(row->outcome), "text", json_text(row->verdict), "time_s",
                  figure_json(row->time_s.median), "speedup", figure_json(row->speedup),
                  "efficiency", figure_json(row->efficiency));
    if (row->step)
        json_object_set_new(entry, "step", json_text(row->step));
    if (table->results.count)
        json_object_set_new(entry, "results", results_json(table, row));
    if (row->repeats)
        add_repeats(entry, table, row);
    return entry;
}

/* A job that has steps or results, but no sweep, is one job to whoever reads its summary. */
static void add_lone_verdict(json_t *summary, const struct case_table *table)
{
    static const char *const keys[] = {"ranks_at_fault", "where", "findings", "step", "steps"};
    const struct case_row *row = table->rows;
    char *path = xasprintf("%s/%s/" RUNFILE_SUMMARY, table->folder, row->folder);
    json_t *own = row->has_report ? json_load_file(path, 0, NULL) : NULL;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (json_object_get(own, keys[i]))
            json_object_set(summary, keys[i], json_object_get(own, keys[i]));
    if (case_went_wrong(row))
        json_object_set_new(summary, "outcome", json_text(row->outcome));
    json_decref(own);
    free(path);
}

json_t *cases_json(const struct case_table *table)
{
    json_t *cases = json_array();
    for (size_t i = 0; i < table->count; i++)
        json_array_append_new(cases, case_json(table, &table->rows[i]));
    json_t *summary =
        json_pack("{si so ss so s[] sn s[] so}", "version", SUMMARY_VERSION, "run",
                  json_text(table->name), "outcome", table->outcome, "text", json_text(table->text),
                  "ranks_at_fault", "where", "findings", "cases", cases);
    if (!table->names.count && table->repeat == 1)
        add_lone_verdict(summary, table);
    if (table->count == 1 && table->results.count)
        json_object_set_new(summary, "results", results_json(table, table->rows));
    return summary;
}
