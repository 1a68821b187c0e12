/* The columns of a sweep's table. */
#include "output/report/cases_print.h"

#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_SHOWN = 12 }; /* of the values, and of the results; the CSV has them all */

static const struct case_row *row_at(struct cell_at at)
{
    return *(const struct case_row *const *)at.row;
}

static const struct case_table *cases_at(struct cell_at at)
{
    return at.table->context;
}

/* The rows are pointers, so a field is one step further away. */
static struct cell field(struct cell_at at)
{
    return cell_of_field((struct cell_at){row_at(at), at.column, at.table});
}

#define CASE(member) FIELD_VIA(struct case_row, member, field)

size_t case_column_position(const struct column *column)
{
    return column->source.offset;
}

/* A folder's name says no more than its first values do, and is only one of a case's repeats. */
static struct cell name_of(struct cell_at at)
{
    const struct case_row *row = row_at(at);
    const struct case_table *table = cases_at(at);
    bool has_long = json_object_size(table->short_values) || strlen(row->folder) > 72;
    return cell_string(at.table->format == IN_TEXT && *row->label && (has_long || row->repeats)
                           ? row->label
                           : row->folder);
}

static struct cell value_of(struct cell_at at)
{
    const char *name = cases_at(at)->names.items[case_column_position(at.column)];
    return cell_string(at.table->format == IN_CSV
                           ? case_value(row_at(at), name)
                           : case_short_value(cases_at(at), row_at(at), name));
}

static struct cell exit_status_of(struct cell_at at)
{
    const struct job_status *status = &row_at(at)->status;
    return status->state > JOB_RUNNING ? cell_count((uint64_t)status->exit_status)
                                       : CELL_IS_UNKNOWN;
}

static struct cell time_range_of(struct cell_at at)
{
    struct case_figure time = row_at(at)->time_s;
    return cell_owned_string(isnan(time.median) ? NULL
                                                : xasprintf("%s to %s", text_seconds(time.min).text,
                                                            text_seconds(time.max).text));
}

static const struct case_figure *result_at(struct cell_at at)
{
    return &row_at(at)->results[case_column_position(at.column)];
}

char *case_result_text(const struct case_figure *result)
{
    if (result->text || isnan(result->median))
        return result->text ? xstrdup(result->text) : NULL;
    return result->min < result->max
               ? xasprintf("%.6g (%.6g to %.6g)", result->median, result->min, result->max)
               : xasprintf("%.6g", result->median);
}

static struct cell result_of(struct cell_at at)
{
    if (at.table->format != IN_CSV)
        return cell_owned_string(case_result_text(result_at(at)));
    return result_at(at)->text ? cell_string(result_at(at)->text)
                               : cell_real(result_at(at)->median);
}

static struct cell least_of(struct cell_at at)
{
    return cell_real(result_at(at)->min);
}

static struct cell most_of(struct cell_at at)
{
    return cell_real(result_at(at)->max);
}

struct description {
    struct data_table table;
    struct column *columns;
    size_t count;
};

static void add(struct description *all, struct column column)
{
    *APPEND(all->columns, all->count) = column;
}

static void add_all(struct description *all, const struct column *columns)
{
    while (columns->source.type)
        add(all, *columns++);
}

static void add_results(struct description *all, const struct case_table *cases)
{
    for (uint32_t i = 0; i < cases->results.count; i++) {
        const char *name = cases->results.items[i];
        add(all, (struct column){name,
                                 name,
                                 {CELL_TEXT, i, 0, result_of},
                                 .flags = COLUMN_EXACT,
                                 .only = i < MOST_SHOWN ? IN_TEXT | IN_CSV : IN_CSV});
        if (cases->repeat == 1)
            continue;
        add(all, (struct column){table_own(&all->table, xasprintf("%s_min", name)),
                                 NULL,
                                 {CELL_REAL, i, 0, least_of},
                                 .flags = COLUMN_EXACT});
        add(all, (struct column){table_own(&all->table, xasprintf("%s_max", name)),
                                 NULL,
                                 {CELL_REAL, i, 0, most_of},
                                 .flags = COLUMN_EXACT});
    }
}

struct data_table cases_describe(const struct case_table *cases, const struct case_row *const *rows,
                                 size_t count)
{
    static const struct column names[] = {
        {"case", "Case", COMPUTED(CELL_TEXT, name_of), .only = IN_TEXT | IN_CSV},
        {NULL, "Outcome", CASE(outcome), .only = IN_TEXT, .width = 10},
        {NULL, "Outcome", COMPUTED(CELL_DRAWN, NULL), .only = IN_HTML},
        {0}};
    static const struct column cores[] = {
        {"ranks", "Ranks", CASE(ranks), .width = 6},
        {"threads", "Threads", CASE(threads), .width = 7},
        {"outcome", NULL, CASE(outcome)},
        {"exit_status", NULL, COMPUTED(CELL_COUNT, exit_status_of)},
        {"time_s", "Time", CASE(time_s.median), UNIT_SECONDS, COLUMN_BAR, .width = 10},
        {0}};
    static const struct column repeats[] = {{"time_s_min", NULL, CASE(time_s.min)},
                                            {"time_s_max", NULL, CASE(time_s.max)},
                                            {NULL, "Its range", COMPUTED(CELL_TEXT, time_range_of)},
                                            {"repeats", "Repeats", CASE(repeats_ok), .width = 7},
                                            {0}};
    static const struct column costs[] = {
        {"mpi_share", "In MPI", CASE(mpi_share), UNIT_SHARE, .only = IN_HTML | IN_CSV},
        {"peak_memory_bytes", "Peak memory", CASE(peak_memory_bytes), UNIT_BYTES,
         .only = IN_HTML | IN_CSV},
        {"build_id", NULL, CASE(build_id)},
        {"verdict", NULL, CASE(verdict)},
        {0}};
    struct description all = {{.context = cases, .in_order = true}};
    bool scales = cases->series_count;
    add_all(&all, names);
    for (uint32_t i = 0; i < cases->names.count; i++) {
        const char *name = cases->names.items[i];
        if (case_value_needs_column(name))
            add(&all, (struct column){name,
                                      name,
                                      {CELL_TEXT, i, 0, value_of},
                                      .only = i < MOST_SHOWN ? IN_HTML | IN_CSV : IN_CSV});
    }
    /* On the page, what the study was run for comes before what it cost. */
    for (uint32_t i = 0; i < cases->results.count && i < MOST_SHOWN; i++)
        add(&all,
            (struct column){
                NULL, cases->results.items[i], {CELL_DRAWN, i, 0, result_of}, .only = IN_HTML});
    add_all(&all, cores);
    if (cases->repeat > 1)
        add_all(&all, repeats);
    add(&all, (struct column){NULL, "MPI", CASE(mpi_share), UNIT_SHARE, .only = IN_TEXT, .width = 5,
                              .format = "%.0f%%"});
    add(&all, (struct column){"speedup", scales ? "Speed-up" : NULL, CASE(speedup), .width = 8,
                              .format = "%.2f"});
    add(&all, (struct column){"efficiency", scales ? "Efficiency" : NULL, CASE(efficiency),
                              UNIT_SHARE, .width = 10, .format = "%.0f%%"});
    add_all(&all, costs);
    add_results(&all, cases);
    add(&all, (struct column){NULL, "Details", COMPUTED(CELL_DRAWN, name_of), .only = IN_HTML});
    add(&all, (struct column){0});
    all.table.columns = table_own(&all.table, all.columns);
    TABLE_SET_ROWS(&all.table, rows, count);
    for (size_t i = 0; i < count; i++)
        all.table.whole = fmax(all.table.whole, rows[i]->time_s.median);
    return all.table;
}
