#include "jobs/table/cases.h"

#include "common/memory.h"
#include "common/sort.h"
#include "jobs/results/results.h"
#include "rundir/folder/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

bool cases_folder_is_sweep(const char *folder)
{
    char *path = xasprintf("%s/%s", folder, RUNFILE_SWEEP);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

static double figure_in(const json_t *summary, const char *key)
{
    const json_t *value = json_object_get(summary, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static struct case_figure single(double value)
{
    return (struct case_figure){value, value, value, NULL};
}

static char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? xstrdup(text) : NULL;
}

static void read_verdict(struct case_row *row, json_t *summary)
{
    const char *outcome = json_string_value(json_object_get(summary, "outcome"));
    bool explains = case_went_wrong(row) && outcome && strcmp(outcome, "ok") != 0 &&
                    strcmp(outcome, "running") != 0;
    row->outcome = xstrdup(explains ? outcome : JOB_STATE_NAMES[row->status.state]);
    if (explains) {
        row->verdict = text_in(summary, "text");
        row->step = text_in(summary, "step");
    }
    if (!row->verdict && case_went_wrong(row))
        row->verdict = *row->status.cause ? xstrdup(row->status.cause)
                                          : xasprintf("exit status %d; see its %s",
                                                      row->status.exit_status, RUNFILE_LOG);
}

static void read_summary(struct case_row *row, const char *folder)
{
    char *path = xasprintf("%s/" RUNFILE_SUMMARY, folder);
    FILE *file = row->status.state > JOB_RUNNING ? fopen(path, "re") : NULL;
    json_t *summary = file ? json_loadf(file, 0, NULL) : NULL;
    read_verdict(row, summary);
    row->has_report = summary != NULL; /* The two are written together. */
    /* A profile covers only the last attempt, whereas a summary of steps covers them all. */
    bool has_steps = json_object_get(summary, "steps_s");
    row->profiled = (has_steps || row->status.attempts == 1) && figure_in(summary, "working_s") > 0;
    row->time_s = single(row->profiled               ? figure_in(summary, "working_s")
                         : has_steps                 ? figure_in(summary, "steps_s")
                         : row->status.elapsed_s > 0 ? row->status.elapsed_s
                                                     : NAN);
    row->mpi_share = figure_in(summary, "mpi_share");
    row->peak_memory_bytes = figure_in(summary, "peak_memory_bytes");
    json_decref(summary);
    if (file)
        fclose(file);
    free(path);
}

static void read_results(const struct case_table *table, struct case_row *row, const char *folder)
{
    if (!table->results.count)
        return;
    row->stored_results = row->status.state > JOB_RUNNING ? results_read_values(folder) : NULL;
    row->results = xcalloc(table->results.count, sizeof *row->results);
    for (size_t i = 0; i < table->results.count; i++) {
        const char *name = table->results.items[i];
        row->results[i] = single(figure_in(row->stored_results, name));
        row->results[i].text = json_string_value(json_object_get(row->stored_results, name));
    }
}

static int64_t count_in(const json_t *entry, const char *key)
{
    int64_t count = json_integer_value(json_object_get(entry, key));
    return count > 0 && count <= INT32_MAX ? count : 1;
}

static void read_run(struct case_table *table, struct case_row *row, const json_t *entry)
{
    *row = (struct case_row){.folder = json_string_value(json_object_get(entry, "folder")),
                             .values = json_object_get(entry, "values"),
                             .ranks = count_in(entry, "ranks"),
                             .threads = count_in(entry, "threads"),
                             .speedup = NAN,
                             .efficiency = NAN};
    char *folder = xasprintf("%s/%s", table->folder, row->folder);
    record_read_status(folder, &row->status);
    read_summary(row, folder);
    row->build_id = row->status.attempts ? record_read_build(folder) : NULL;
    read_results(table, row, folder);
    int64_t created = row->status.created_unix_ms;
    if (created && (!table->first_unix_ms || created < table->first_unix_ms))
        table->first_unix_ms = created;
    table->last_unix_ms = MAX(table->last_unix_ms, row->status.ended_unix_ms);
    free(folder);
}

static int smaller_first(const void *a, const void *b)
{
    return SMALLER_FIRST(*(const double *)a, *(const double *)b);
}

/* Of the repeats that have the figure: the time, or else the result at that position. */
static struct case_figure over_repeats(const struct case_row *runs, size_t repeat, bool of_time,
                                       size_t result)
{
    double *values = xcalloc(repeat, sizeof *values);
    size_t count = 0;
    for (size_t i = 0; i < repeat; i++) {
        double value = of_time ? runs[i].time_s.median : runs[i].results[result].median;
        if (!isnan(value) && (!of_time || runs[i].status.state == JOB_OK))
            values[count++] = value;
    }
    SORT(values, count, smaller_first);
    struct case_figure figure = single(NAN);
    if (count)
        figure = (struct case_figure){values[(count - 1) / 2] / 2 + values[count / 2] / 2,
                                      values[0], values[count - 1], NULL};
    free(values);
    return figure;
}

static const struct case_row *choose_repeat(const struct case_row *runs, size_t repeat,
                                            double median_s)
{
    const struct case_row *chosen = runs;
    for (const struct case_row *run = runs; run < runs + repeat && !case_went_wrong(chosen); run++)
        if (case_went_wrong(run) ||
            (chosen->status.state == JOB_OK &&
             (run->status.state != JOB_OK ||
              fabs(run->time_s.median - median_s) < fabs(chosen->time_s.median - median_s))))
            chosen = run;
    return chosen;
}

static void join_repeats(const struct case_table *table, struct case_row *row,
                         const struct case_row *runs)
{
    struct case_figure time_s = over_repeats(runs, table->repeat, true, 0);
    const struct case_row *chosen = choose_repeat(runs, table->repeat, time_s.median);
    *row = *chosen;
    row->time_s = time_s;
    row->repeats = runs;
    row->results = xcalloc(table->results.count + 1, sizeof *row->results);
    for (size_t i = 0; i < table->results.count; i++) {
        row->results[i] = over_repeats(runs, table->repeat, false, i);
        row->results[i].text = chosen->results[i].text;
    }
    for (size_t i = 0; i < table->repeat; i++)
        row->repeats_ok += runs[i].status.state == JOB_OK;
}

static void read_rows(struct case_table *table)
{
    const json_t *cases = json_object_get(table->source, "cases");
    size_t runs = json_array_size(cases), repeat = count_in(table->source, "repeat");
    table->repeat = runs % repeat == 0 ? repeat : 1;
    table->count = runs / table->repeat;
    table->runs = xcalloc(runs, sizeof *table->runs);
    table->rows = table->repeat > 1 ? xcalloc(table->count, sizeof *table->rows) : table->runs;
    for (size_t i = 0; i < runs; i++)
        read_run(table, &table->runs[i], json_array_get(cases, i));
    for (size_t i = 0; i < table->count; i++) {
        if (table->repeat > 1)
            join_repeats(table, &table->rows[i], &table->runs[i * table->repeat]);
        table->in_state[table->rows[i].status.state]++;
    }
}

static void gather_names(struct case_table *table)
{
    json_t *names = json_object(), *value;
    const char *name;
    for (size_t i = 0; i < table->count; i++)
        json_object_update_missing(names, (json_t *)table->rows[i].values);
    json_object_foreach (names, name, value)
        if (table->repeat == 1 || strcmp(name, "repeat") != 0)
            words_add(&table->names, "%s", name);
    json_decref(names);
    cases_shorten_values(table);
    for (size_t i = 0; i < table->count; i++)
        table->rows[i].label = case_label(table, &table->rows[i], &table->names);
}

static void sum_up(struct case_table *table)
{
    static const enum job_state order[] = {JOB_FAILED,  JOB_KILLED,  JOB_UNFINISHED,
                                           JOB_RUNNING, JOB_PENDING, JOB_OK};
    const size_t *in = table->in_state;
    table->outcome = in[JOB_OK] == table->count        ? "ok"
                     : in[JOB_FAILED] + in[JOB_KILLED] ? "failed"
                                                       : "running";
    struct words parts = {0};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (in[order[i]])
            words_add(&parts, "%zu %s", in[order[i]], JOB_STATE_NAMES[order[i]]);
    char *list = words_join(&parts, ", ");
    if (table->count == 1 && table->rows->verdict)
        table->text = xstrdup(table->rows->verdict);
    else if (in[JOB_OK] == table->count && table->count > 1)
        table->text = xasprintf("all %zu cases finished normally", table->count);
    else
        table->text = xasprintf("%zu case%s: %s", table->count, table->count == 1 ? "" : "s", list);
    free(list);
    words_clear(&parts);
}

static void note_builds(struct case_table *table)
{
    const char *first = NULL;
    for (size_t i = 0; i < table->count; i++) {
        const char *id = table->rows[i].build_id;
        if (id && first && strcmp(id, first) != 0) {
            words_add(&table->notes, "The cases did not all run the same build of one program; "
                                     "cases.csv has each one's build-id.");
            return;
        }
        first = first ? first : id;
    }
}

struct case_table *cases_read(const char *folder, bool (*is_secret)(const char *value),
                              struct error *err)
{
    json_t *source = record_read_sweep(folder, err), *entry;
    if (!source)
        return NULL;
    const char *name = json_string_value(json_object_get(source, "name"));
    const char *scaling = json_string_value(json_object_get(source, "scaling"));
    struct case_table *table = xcalloc(1, sizeof *table);
    *table = (struct case_table){.folder = folder,
                                 .name = name ? name : "sweep",
                                 .weak = scaling && strcmp(scaling, "weak") == 0,
                                 .command = json_string_value(json_object_get(source, "command")),
                                 .is_secret = is_secret,
                                 .source = source};
    size_t i;
    json_array_foreach (json_object_get(source, "results"), i, entry)
        words_append(&table->results, json_string_value(entry), NULL);
    read_rows(table);
    gather_names(table);
    sum_up(table);
    note_builds(table);
    cases_find_scaling(table, json_object_get(source, "layout"));
    return table;
}

void cases_destroy(struct case_table *table)
{
    if (!table)
        return;
    for (size_t i = 0; i < table->count; i++) {
        free(table->rows[i].label);
        if (table->rows != table->runs)
            free(table->rows[i].results);
    }
    for (struct case_row *run = table->runs; run < table->runs + table->count * table->repeat;
         run++) {
        free(run->outcome);
        free(run->verdict);
        free(run->step);
        free(run->build_id);
        free(run->results);
        json_decref(run->stored_results);
    }
    for (size_t i = 0; i < table->series_count; i++) {
        free(table->series[i].label);
        free(table->series[i].rows);
    }
    words_clear(&table->names);
    words_clear(&table->results);
    words_clear(&table->notes);
    json_decref(table->short_values);
    json_decref(table->source);
    free(table->series);
    if (table->rows != table->runs)
        free(table->rows);
    free(table->runs);
    free(table->text);
    free(table);
}

const struct case_row **cases_choose(const struct case_table *table, size_t most, size_t *count)
{
    const struct case_row **rows = xcalloc(most, sizeof *rows);
    size_t wrong = table->in_state[JOB_FAILED] + table->in_state[JOB_KILLED];
    size_t others = wrong < most ? most - wrong : 0;
    *count = 0;
    for (size_t i = 0; i < table->count && *count < most; i++) {
        bool spare = !case_went_wrong(&table->rows[i]);
        if (!spare || others)
            rows[(*count)++] = &table->rows[i];
        others -= spare && others;
    }
    return rows;
}
