/* Speed-up and efficiency, within each set of cases that solve the same problem. */
#include "jobs/table/cases.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

struct member {
    char *label;
    struct case_row *row;
};

static bool chooses_cores(const json_t *layout, const char *name)
{
    for (size_t i = 0; i < json_array_size(layout); i++) {
        const char *item = json_string_value(json_array_get(layout, i));
        if (item && strcmp(item, name) == 0)
            return true;
    }
    return false;
}

/* True if it has one value for each number of cores, and not the same one for all. */
static bool follows_cores(const struct case_table *table, const char *name)
{
    json_t *by_cores = json_object();
    bool follows = true, varies = false;
    for (const struct case_row *row = table->rows; follows && row < table->rows + table->count;
         row++) {
        char *cores = xasprintf("%lld", (long long)case_cores(row));
        const char *earlier = json_string_value(json_object_get(by_cores, cores));
        follows = !earlier || strcmp(earlier, case_value(row, name)) == 0;
        varies |= strcmp(case_value(row, name), case_value(table->rows, name)) != 0;
        json_object_set_new(by_cores, cores, json_string(case_value(row, name)));
        free(cores);
    }
    json_decref(by_cores);
    return follows && varies;
}

/* The values that make one problem differ from another. */
static void find_problem_names(struct case_table *table, const json_t *layout, struct words *names)
{
    for (size_t i = 0; i < table->names.count; i++) {
        const char *name = table->names.items[i];
        if (chooses_cores(layout, name))
            continue;
        bool follows = follows_cores(table, name);
        if (!follows || !table->weak)
            words_add(names, "%s", name);
        if (follows && !table->weak)
            words_add(&table->notes,
                      "%s changes with the number of cores, so no speedup can be computed. If it "
                      "keeps the work per core the same, add `scaling: weak`.",
                      name);
    }
}

static int by_problem_then_cores(const void *a, const void *b)
{
    const struct member *left = a, *right = b;
    int order = strverscmp(left->label, right->label);
    int64_t more = case_cores(left->row) - case_cores(right->row);
    return order ? order : more ? (more > 0) - (more < 0) : left->row < right->row ? -1 : 1;
}

/* With THREADS above 0, only the members that have that many. */
static void add_series(struct case_table *table, const struct member *members, size_t count,
                       int64_t threads)
{
    const char *label = members->label;
    struct case_series *series = APPEND(table->series, table->series_count);
    series->base = members->row;
    series->label =
        threads ? xasprintf("%s%sthreads=%lld", label, *label ? ", " : "", (long long)threads)
                : xstrdup(label);
    for (size_t i = 0; i < count; i++)
        if (!threads || members[i].row->threads == threads)
            *APPEND(series->rows, series->count) = members[i].row;
}

/* The fewest threads above AFTER that a member has, or 0. */
static int64_t next_threads(const struct member *members, size_t count, int64_t after)
{
    int64_t next = 0;
    for (size_t i = 0; i < count; i++)
        if (members[i].row->threads > after && (!next || members[i].row->threads < next))
            next = members[i].row->threads;
    return next;
}

static void add_problem(struct case_table *table, const struct member *members, size_t count)
{
    const struct case_row *base = members[0].row;
    if (case_cores(base) == case_cores(members[count - 1].row))
        return;
    size_t thread_counts = 0;
    bool ranks_vary = false, cores_recur = false;
    for (size_t i = 0; i < count; i++) {
        struct case_row *row = members[i].row;
        double growth = (double)case_cores(row) / (double)case_cores(base);
        row->speedup = base->time_s.median / row->time_s.median * (table->weak ? growth : 1);
        row->efficiency = row->speedup / growth;
        ranks_vary |= row->ranks != base->ranks;
        cores_recur |= i && case_cores(row) == case_cores(members[i - 1].row);
    }
    for (int64_t threads = 0; (threads = next_threads(members, count, threads));)
        thread_counts++;
    /* Where both vary, one line through all the cases would zigzag. */
    if (!ranks_vary || thread_counts == 1 || (thread_counts == count && !cores_recur))
        add_series(table, members, count, 0);
    else
        for (int64_t threads = 0; (threads = next_threads(members, count, threads));)
            add_series(table, members, count, threads);
}

void cases_find_scaling(struct case_table *table, const json_t *layout)
{
    struct words names = {0};
    struct member *members = xcalloc(table->count, sizeof *members);
    size_t count = 0;
    bool any_profiled = false;
    find_problem_names(table, layout, &names);
    for (size_t i = 0; i < table->count; i++)
        any_profiled |= table->rows[i].profiled;
    /* Times with and without the start-up do not compare. */
    for (struct case_row *row = table->rows; row < table->rows + table->count; row++)
        if (row->status.state == JOB_OK && row->time_s.median > 0 && row->profiled == any_profiled)
            members[count++] = (struct member){case_label(table, row, &names), row};
    qsort(members, count, sizeof *members, by_problem_then_cores);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(members[end].label, members[first].label) == 0)
            end++;
        add_problem(table, members + first, end - first);
    }
    for (size_t i = 0; i < count; i++)
        free(members[i].label);
    free(members);
    words_clear(&names);
}
