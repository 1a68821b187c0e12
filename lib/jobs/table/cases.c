#include "jobs/table/cases.h"

#include "common/memory.h"
#include "rundir/folder/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool cases_folder_is_sweep(const char *folder)
{
    char *path = xasprintf("%s/%s", folder, RUNFILE_SWEEP);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

const char *case_value(const struct case_row *row, const char *name)
{
    const char *text = json_string_value(json_object_get(row->values, name));
    return text ? text : "";
}

int64_t case_cores(const struct case_row *row)
{
    return row->ranks * row->threads;
}

static bool went_wrong(const struct case_row *row)
{
    return row->status.state == JOB_FAILED || row->status.state == JOB_KILLED;
}

bool case_value_needs_column(const char *name)
{
    return strcmp(name, "ranks") != 0 && strcmp(name, "threads") != 0;
}

static double figure_in(const json_t *summary, const char *key)
{
    const json_t *value = json_object_get(summary, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static void read_summary(struct case_row *row, const char *folder)
{
    char *path = xasprintf("%s/" RUNFILE_SUMMARY, folder);
    FILE *file = row->status.state > JOB_RUNNING ? fopen(path, "re") : NULL;
    json_t *summary = file ? json_loadf(file, 0, NULL) : NULL;
    const char *outcome = json_string_value(json_object_get(summary, "outcome"));
    const char *text = json_string_value(json_object_get(summary, "text"));
    bool explains =
        went_wrong(row) && outcome && strcmp(outcome, "ok") != 0 && strcmp(outcome, "running") != 0;
    row->outcome = xstrdup(explains ? outcome : JOB_STATE_NAMES[row->status.state]);
    row->verdict = explains && text ? xstrdup(text) : NULL;
    if (!row->verdict && went_wrong(row))
        row->verdict =
            xasprintf("exit status %d; see its %s", row->status.exit_status, RUNFILE_LOG);
    /* A profile covers only the last attempt. */
    row->profiled = row->status.attempts == 1 && figure_in(summary, "working_s") > 0;
    row->time_s = row->profiled               ? figure_in(summary, "working_s")
                  : row->status.elapsed_s > 0 ? row->status.elapsed_s
                                              : NAN;
    row->mpi_share = figure_in(summary, "mpi_share");
    row->peak_memory_bytes = figure_in(summary, "peak_memory_bytes");
    json_decref(summary);
    if (file)
        fclose(file);
    free(path);
}

static int64_t count_in(const json_t *entry, const char *key)
{
    int64_t count = json_integer_value(json_object_get(entry, key));
    return count > 0 && count <= INT32_MAX ? count : 1;
}

static void read_row(struct case_table *table, const json_t *entry)
{
    struct case_row *row = APPEND(table->rows, table->count);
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
    table->in_state[row->status.state]++;
    free(folder);
}

static void gather_names(struct case_table *table)
{
    json_t *names = json_object(), *value;
    const char *name;
    for (size_t i = 0; i < table->count; i++)
        json_object_update_missing(names, (json_t *)table->rows[i].values);
    json_object_foreach (names, name, value)
        words_add(&table->names, "%s", name);
    json_decref(names);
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
    if (in[JOB_OK] == table->count && table->count > 1)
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

struct case_table *cases_read(const char *folder, struct error *err)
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
                                 .source = source};
    size_t i;
    json_array_foreach (json_object_get(source, "cases"), i, entry)
        read_row(table, entry);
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
        free(table->rows[i].outcome);
        free(table->rows[i].verdict);
        free(table->rows[i].build_id);
    }
    for (size_t i = 0; i < table->series_count; i++) {
        free(table->series[i].label);
        free(table->series[i].rows);
    }
    words_clear(&table->names);
    words_clear(&table->notes);
    json_decref(table->source);
    free(table->series);
    free(table->rows);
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
        bool spare = !went_wrong(&table->rows[i]);
        if (!spare || others)
            rows[(*count)++] = &table->rows[i];
        others -= spare && others;
    }
    return rows;
}
