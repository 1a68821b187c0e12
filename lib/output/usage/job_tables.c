#include "output/usage/job_tables.h"

#include "common/memory.h"
#include "common/words.h"
#include "output/report/html.h"
#include "output/table/table.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

enum { FOR_PEOPLE = IN_TEXT | IN_HTML, FOR_SCRIPTS = IN_JSON | IN_CSV };

static struct cell start_time(struct cell_at at)
{
    const struct job_row *job = at.row;
    time_t start = isnan(job->started_unix_s) ? 0 : (time_t)job->started_unix_s;
    struct tm calendar;
    char stamp[40];
    bool for_people = at.table->format & FOR_PEOPLE;
    if (!start || !gmtime_r(&start, &calendar))
        return CELL_IS_UNKNOWN;
    strftime(stamp, sizeof stamp, for_people ? "%Y-%m-%d %H:%M" : "%Y-%m-%dT%H:%M:%SZ", &calendar);
    return cell_owned_string(xstrdup(stamp));
}

static struct cell whole_number(struct cell_at at)
{
    double number = cell_of_field(at).real;
    return cell_of_field(at).type == CELL_REAL && isfinite(number) ? cell_count((uint64_t)number)
                                                                   : CELL_IS_UNKNOWN;
}

static struct cell ending(struct cell_at at)
{
    const struct job_row *job = at.row;
    return job->cause ? cell_owned_string(xasprintf("%s: %s", job->outcome, job->cause))
                      : cell_string(job->outcome);
}

static struct cell used_of(struct figure (*say)(double), double used, double asked)
{
    if (isnan(used))
        return CELL_IS_UNKNOWN;
    return cell_owned_string(isnan(asked) ? xstrdup(say(used).text)
                                          : xasprintf("%s of %s", say(used).text, say(asked).text));
}

static struct cell time_used(struct cell_at at)
{
    const struct job_row *job = at.row;
    return used_of(text_seconds, job->elapsed_s, job->time_limit_s);
}

static struct cell memory_used(struct cell_at at)
{
    const struct job_row *job = at.row;
    return used_of(text_bytes, job->memory_bytes, job->memory_asked_bytes);
}

#define JOB(member) FIELD(struct job_row, member)
#define JOB_COUNT(member) FIELD_VIA(struct job_row, member, whole_number)
static const struct column job_columns[] = {
    {"id", "Job", JOB(id)},
    {"started", "Started (UTC)", COMPUTED(CELL_TEXT, start_time)},
    {"user", "User", JOB(user)},
    {"program", "Program", JOB(program)},
    {NULL, "Outcome", COMPUTED(CELL_TEXT, ending)},
    {"command", NULL, JOB(command)},
    {"runs", NULL, JOB(runs)},
    {"ranks", "Ranks", JOB_COUNT(ranks), .width = 6},
    {"core_hours", "Core-h", JOB(core_hours), .format = "%.2f"},
    {"lost_core_hours", "Lost", JOB(lost_core_hours), .format = "%.2f"},
    {"efficiency", "Efficiency", JOB(efficiency), UNIT_SHARE},
    {NULL, "Time", COMPUTED(CELL_TEXT, time_used)},
    {"elapsed_s", NULL, JOB(elapsed_s)},
    {"time_limit_s", NULL, JOB(time_limit_s)},
    {NULL, "Memory a node", COMPUTED(CELL_TEXT, memory_used)},
    {"node_memory_bytes", NULL, JOB_COUNT(memory_bytes)},
    {"node_memory_asked_bytes", NULL, JOB_COUNT(memory_asked_bytes)},
    {"cpus", NULL, JOB_COUNT(cpus)},
    {"nodes", NULL, JOB_COUNT(nodes)},
    {"outcome", NULL, JOB(outcome)},
    {"cause", NULL, JOB(cause)},
    {"text", "Verdict", JOB(text), .only = FOR_SCRIPTS | IN_HTML},
    {"folder", NULL, JOB(folder)},
    {0}};

static struct cell group_efficiency(struct cell_at at)
{
    const struct job_group *group = at.row;
    return cell_real(group->useful_hours / group->measured_hours);
}

#define GROUP(member) FIELD(struct job_group, member)
static const struct column group_columns[] = {
    {"name", "Name", GROUP(name)},
    {"jobs", "Jobs", GROUP(jobs)},
    {"failed", "Failed", GROUP(failed)},
    {"core_hours", "Core-h", GROUP(core_hours), .format = "%.2f"},
    {"lost_core_hours", "Lost", GROUP(lost_core_hours), .format = "%.2f"},
    {"efficiency", "Efficiency", COMPUTED(CELL_REAL, group_efficiency), UNIT_SHARE},
    {0}};

static const char *const grouping_names[] = {"program", "user", "cause"};

static struct data_table job_table(const struct job_view *view, size_t most)
{
    struct data_table table = {job_columns, ROWS(view->list->rows, view->list->count),
                               .most = MIN(most, view->most_rows), .in_order = true};
    table_cut(&table);
    return table;
}

/* The caller clears it. */
static struct data_table group_table(const struct job_view *view, enum job_grouping by, size_t most)
{
    size_t count;
    struct job_group *groups = job_list_group(view->list, by, &count);
    struct data_table table = {group_columns, ROWS(groups, count),
                               .most = MIN(most, view->most_rows), .in_order = true};
    table_own(&table, groups);
    table_cut(&table);
    return table;
}

static char *describe_totals(const struct job_group *all)
{
    return xasprintf("%llu job%s, of which %llu failed; %.2f core-hours, of which %.2f were lost",
                     (unsigned long long)all->jobs, all->jobs == 1 ? "" : "s",
                     (unsigned long long)all->failed, all->core_hours, all->lost_core_hours);
}

static void write_json(FILE *out, const struct job_view *view, const struct job_group *all,
                       struct data_table groups)
{
    struct json_stream json = {.out = out};
    json_stream_open(&json, NULL, '{');
    table_write_json(&json, "jobs", job_table(view, SIZE_MAX));
    if (view->is_grouped)
        table_write_json(&json, "groups", groups);
    json_stream_open(&json, "totals", '{');
    table_write_json_members(&json, (struct data_table){group_columns + 1, ROWS(all, 1)});
    json_stream_close(&json, '}');
    json_stream_open(&json, "skipped", '[');
    for (size_t i = 0; i < view->skipped->count; i++)
        json_stream_text(&json, NULL, view->skipped->items[i]);
    json_stream_close(&json, ']');
    json_stream_close(&json, '}');
}

static int write_page(FILE *out, const struct job_view *view, const char *totals, struct error *err)
{
    enum { MOST_JOBS = 2000 };
    if (html_begin_page(out, "Jobs", "summary", totals, err) < 0)
        return -1;
    html_end_head(out);
    for (enum job_grouping by = 0; by < COUNT_OF(grouping_names); by++) {
        if (view->is_grouped && by != view->grouping)
            continue;
        char *title = xasprintf("By %s", grouping_names[by]);
        struct data_table groups = group_table(view, by, HTML_MOST_ROWS);
        html_section(out, grouping_names[by], title, NULL);
        html_put_table(out, groups, NULL);
        html_end_section(out);
        table_clear(&groups);
        free(title);
    }
    html_section(out, "jobs", "Jobs",
                 "All core-hours of a failed run count as lost. For a run that ended well, only "
                 "the part that it did not use efficiently counts.");
    html_put_table(out, job_table(view, MOST_JOBS), NULL);
    html_end_section(out);
    html_notes(out, view->skipped->items, MIN(view->skipped->count, HTML_MOST_ROWS));
    return html_end_page(out, err);
}

int jobs_write(FILE *out, enum table_format format, const struct job_view *view, struct error *err)
{
    struct job_group all = {0};
    for (size_t i = 0; i < view->list->count; i++)
        job_group_add(&all, &view->list->rows[i]);
    char *totals = describe_totals(&all);
    struct data_table table =
        view->is_grouped ? group_table(view, view->grouping, SIZE_MAX) : job_table(view, SIZE_MAX);
    int result = 0;
    if (format == IN_JSON) {
        write_json(out, view, &all, table);
    } else if (format == IN_CSV) {
        table_write_csv(out, table);
    } else if (format == IN_HTML) {
        result = write_page(out, view, totals, err);
    } else {
        table_print(out, table);
        fprintf(out, "\n%s.\n", totals);
    }
    table_clear(&table);
    free(totals);
    return result;
}
