#include "analysis/merge/compare.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/sort.h"
#include "common/text.h"

#include <math.h>
#include <string.h>

/* A smaller zone's time is too noisy to fail a job on. */
static const double least_checked_share = 0.05;

/* To the run that was added last. */
static struct compared_cell *add_cell(struct run_comparison *comparison, struct compared_row row,
                                      const char *name, uint64_t calls, double value)
{
    struct compared_run *run = &comparison->runs[comparison->run_count - 1];
    uint32_t text = name_index_add(&comparison->names, name);
    uint32_t id = pair_index_add(&comparison->row_ids, text, row.position);
    row.name = comparison->names.names[text];
    row.weight = -(double)id;
    if (id == comparison->row_count)
        *APPEND(comparison->rows, comparison->row_count) = row;
    while (run->cell_count <= id)
        (void)APPEND(run->cells, run->cell_count);
    struct compared_cell *cell = &run->cells[id];
    cell->present = true;
    cell->calls += calls;
    cell->value += value;
    return cell;
}

static void add_parts(struct run_comparison *comparison, const struct profile *profile)
{
    struct compared_row part = {"run", "The average rank", 0, UNIT_SECONDS};
    add_cell(comparison, part, "Wall time", 0, profile->wall_s.avg);
    if (!profile->compute_s.count)
        return;
    add_cell(comparison, part, "compute", 0, profile->compute_s.avg);
    if (profile->has_mpi)
        add_cell(comparison, part, "MPI", 0, profile->mpi_s.avg);
    add_cell(comparison, part, "I/O", 0, profile->io_s.avg);
    if (profile->has_mpi)
        add_cell(comparison, part, "MPI start, end", 0, profile->startup_s.avg);
}

static void add_row(struct run_comparison *comparison, struct compared_row kind,
                    const struct data_table *table, const void *row)
{
    const struct column *match = column_with(table->columns, COLUMN_MATCH);
    const struct column *calls = column_with(table->columns, COLUMN_CALLS);
    match = match ? match : column_with(table->columns, COLUMN_NAME);
    struct cell name = match ? table_cell(table, match, row) : cell_string("all");
    struct cell value = table_cell(table, column_with(table->columns, COLUMN_MAIN), row);
    if (name.type == CELL_TEXT && value.type != CELL_UNKNOWN) {
        struct compared_cell *cell =
            add_cell(comparison, kind, name.text, calls ? table_cell(table, calls, row).count : 0,
                     cell_number(&value));
        if (table->columns == zone_columns)
            cell->mpi_s = ((const struct zone_row *)row)->mpi_s.avg;
    }
    free(name.owned);
}

void run_comparison_add(struct run_comparison *comparison, struct profile *profile)
{
    enum { FIRST_UNPLACED = 100 };
    *APPEND(comparison->runs, comparison->run_count) = (struct compared_run){
        .profile = profile, .working_s = profile->working_s, .facts = scaling_facts_of(profile)};
    add_parts(comparison, profile);
    for (uint32_t i = 0; profile_tables[i]; i++) {
        const struct profile_table *type = profile_tables[i];
        const struct column *main = column_with(type->columns, COLUMN_MAIN);
        if (!type->compared.kind || !main)
            continue;
        struct compared_row kind = {
            type->compared.kind, type->compared.title ? type->compared.title : type->title,
            type->compared.position ? type->compared.position : FIRST_UNPLACED + i, main->unit};
        struct data_table table = profile_list(profile, type, IN_CSV, SIZE_MAX);
        for (size_t row = 0; row < table.count; row++)
            add_row(comparison, kind, &table, table_row(&table, row));
        table_clear(&table);
    }
    profile_drop_tables(profile);
}

static void move_cells_to_rows(struct run_comparison *comparison)
{
    for (size_t i = 0; i < comparison->row_count; i++)
        comparison->rows[i].cells = xcalloc(comparison->run_count, sizeof(struct compared_cell));
    for (size_t column = 0; column < comparison->run_count; column++) {
        struct compared_run *run = &comparison->runs[column];
        for (size_t i = 0; i < run->cell_count; i++)
            comparison->rows[i].cells[column] = run->cells[i];
        free(run->cells);
        run->cells = NULL;
    }
}

static int by_size(const void *left, const void *right)
{
    const struct profile *a = ((const struct compared_run *)left)->profile;
    const struct profile *b = ((const struct compared_run *)right)->profile;
    int order = SMALLER_FIRST(((const struct compared_run *)left)->facts.cores,
                              ((const struct compared_run *)right)->facts.cores);
    order = order ? order : SMALLER_FIRST(a->ranks, b->ranks);
    order = order ? order : SMALLER_FIRST(a->start_unix_ns, b->start_unix_ns);
    return order ? order : strcmp(a->run, b->run);
}

static int by_kind_and_weight(const void *left, const void *right)
{
    const struct compared_row *a = left, *b = right;
    int order = SMALLER_FIRST(a->position, b->position);
    order = order ? order : LARGER_FIRST(a->weight, b->weight);
    return order ? order : strcmp(a->name, b->name);
}

static void weigh_rows(struct run_comparison *comparison)
{
    for (size_t i = 0; i < comparison->row_count; i++) {
        struct compared_row *row = &comparison->rows[i];
        if (row->position == 0)
            continue;
        row->weight = 0;
        if (comparison->mode == COMPARE_DIFF)
            row->weight = fabs(row->cells[1].value - row->cells[0].value);
        for (size_t run = 0; comparison->mode != COMPARE_DIFF && run < comparison->run_count; run++)
            row->weight =
                fmax(row->weight, row->cells[run].value / comparison->runs[run].working_s);
    }
    SORT(comparison->rows, comparison->row_count, by_kind_and_weight);
}

static int check_programs(const struct run_comparison *comparison, struct error *err)
{
    const struct compared_run *named = NULL;
    for (size_t i = 0; i < comparison->run_count; i++) {
        const struct compared_run *run = &comparison->runs[i];
        if (named && run->facts.program && strcmp(run->facts.program, named->facts.program) != 0)
            return error_set(err,
                             "run %s is of %s, and run %s of %s: scaling needs runs of one "
                             "program, so choose them with --run",
                             named->profile->run, named->facts.program, run->profile->run,
                             run->facts.program);
        named = run->facts.program ? run : named;
    }
    return 0;
}

int run_comparison_end(struct run_comparison *comparison, struct error *err)
{
    struct compared_run *first = comparison->runs, *end = first + comparison->run_count;
    if (comparison->mode != COMPARE_DIFF) {
        for (const struct compared_run *run = first; run < end; run++)
            if (!run->profile->ranks)
                return error_set(err,
                                 "%s: the file does not give the number of ranks; use the "
                                 "program's whole output",
                                 run->profile->run);
        if (check_programs(comparison, err) < 0)
            return -1;
        SORT(comparison->runs, comparison->run_count, by_size);
    }
    for (struct compared_run *run = first; run < end; run++) {
        double growth = run->facts.cores / first->facts.cores;
        double ratio = first->working_s / run->working_s;
        run->speedup = comparison->mode == COMPARE_WEAK ? ratio * growth : ratio;
        run->efficiency = run->speedup / growth;
        run->limit = scaling_limit_of(first->profile, &first->facts, run->profile, &run->facts,
                                      comparison->mode == COMPARE_WEAK ? growth : 1);
    }
    move_cells_to_rows(comparison);
    weigh_rows(comparison);
    return 0;
}

static void check_growth(struct run_comparison *comparison, const char *what, const char *name,
                         double old_s, double new_s, double percent)
{
    if (old_s > 0 && new_s > old_s * (1 + percent / 100))
        *APPEND(comparison->regressions, comparison->regression_count) = xasprintf(
            "%s%s grew by %.1f%%, from %s to %s, which is over the threshold of %g%%", what, name,
            100 * (new_s / old_s - 1), text_seconds(old_s).text, text_seconds(new_s).text, percent);
}

void run_comparison_check(struct run_comparison *comparison, double percent)
{
    const struct compared_run *old = &comparison->runs[0], *new = &comparison->runs[1];
    /* A run that died early would otherwise pass as a fast one. */
    if (old->profile->complete && !new->profile->complete)
        *APPEND(comparison->regressions, comparison->regression_count) =
            xasprintf("the new run, %s, is incomplete", new->profile->run);
    check_growth(comparison, "the working time", "", old->working_s, new->working_s, percent);
    for (size_t i = 0; i < comparison->row_count; i++) {
        const struct compared_row *row = &comparison->rows[i];
        const struct compared_cell *cells = row->cells;
        double new_s = cells[1].value - cells[1].mpi_s;
        if (row->kind == zones_table.compared.kind && new_s >= least_checked_share * new->working_s)
            check_growth(comparison, "zone ", row->name, cells[0].value - cells[0].mpi_s, new_s,
                         percent);
    }
}

void run_comparison_clear(struct run_comparison *comparison)
{
    for (size_t i = 0; i < comparison->run_count; i++) {
        profile_destroy(comparison->runs[i].profile);
        scaling_facts_clear(&comparison->runs[i].facts);
        free(comparison->runs[i].cells);
    }
    for (size_t i = 0; i < comparison->row_count; i++)
        free(comparison->rows[i].cells);
    for (size_t i = 0; i < comparison->regression_count; i++)
        free(comparison->regressions[i]);
    free(comparison->runs);
    free(comparison->rows);
    free(comparison->regressions);
    name_index_clear(&comparison->names);
    pair_index_clear(&comparison->row_ids);
    *comparison = (struct run_comparison){0};
}
