#include "analysis/merge/compare.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/sort.h"
#include "common/text.h"

#include <math.h>
#include <string.h>

/* A smaller zone's time is too noisy to fail a job on. */
static const double least_checked_share = 0.05;

const char *const compared_kind_names[COMPARED_KINDS] = {"run", "zone", "function",
                                                         "mpi", "site", "region"};

/* To the run that was added last. */
static struct compared_cell *add_cell(struct run_comparison *comparison, enum compared_kind kind,
                                      const char *name, uint64_t calls, double time_s)
{
    struct compared_run *run = &comparison->runs[comparison->run_count - 1];
    uint32_t text = name_index_add(&comparison->names, name);
    uint32_t id = pair_index_add(&comparison->row_ids, text, kind);
    if (id == comparison->row_count)
        *APPEND(comparison->rows, comparison->row_count) =
            (struct compared_row){kind, comparison->names.names[text], NULL, -(double)id};
    while (run->cell_count <= id)
        (void)APPEND(run->cells, run->cell_count);
    struct compared_cell *cell = &run->cells[id];
    cell->present = true;
    cell->calls += calls;
    cell->time_s += time_s;
    return cell;
}

static void add_parts(struct run_comparison *comparison, const struct profile *profile)
{
    add_cell(comparison, COMPARED_RUN, "Wall time", 0, profile->wall_s.avg);
    if (!profile->compute_s.count)
        return;
    add_cell(comparison, COMPARED_RUN, "compute", 0, profile->compute_s.avg);
    if (profile->has_mpi)
        add_cell(comparison, COMPARED_RUN, "MPI", 0, profile->mpi_s.avg);
    add_cell(comparison, COMPARED_RUN, "I/O", 0, profile->io_s.avg);
    if (profile->has_mpi)
        add_cell(comparison, COMPARED_RUN, "MPI start, end", 0, profile->startup_s.avg);
}

/* Where code has no name, its address would change with each build; its module does not. */
static char *lasting_name(const struct frame *place)
{
    if (place->function)
        return xstrdup(place->function);
    return xasprintf("(unnamed code in %s)", place->module ? basename(place->module) : "no module");
}

static void add_code(struct run_comparison *comparison, const struct profile *profile)
{
    for (size_t i = 0; i < profile->samples.function_count; i++) {
        const struct function_row *function = &profile->samples.functions[i];
        char *name = lasting_name(&function->place);
        if (!function->is_mpi && function->self_s.sum > 0)
            add_cell(comparison, COMPARED_FUNCTION, name, 0, function->self_s.avg);
        free(name);
    }
    for (size_t i = 0; i < profile->site_count; i++) {
        const struct site_row *site = &profile->sites[i];
        char *function = lasting_name(&site->place);
        char *name = xasprintf("%s from %s", site->name, function);
        add_cell(comparison, COMPARED_SITE, name, site->totals.calls, site->totals.time_s.avg);
        free(function);
        free(name);
    }
}

static void add_rows(struct run_comparison *comparison, const struct profile *profile)
{
    add_parts(comparison, profile);
    for (size_t i = 0; i < profile->zones.count; i++) {
        const struct zone_row *zone = &profile->zones.rows[i];
        add_cell(comparison, COMPARED_ZONE, zone->name, zone->calls, zone->exclusive_s.avg)->mpi_s =
            zone->mpi_s.avg;
    }
    for (size_t i = 0; i < profile->call_count; i++) {
        const struct call_row *call = &profile->calls[i];
        add_cell(comparison, COMPARED_CALL, call->name, call->totals.calls,
                 call->totals.time_s.avg);
    }
    for (size_t i = 0; i < profile->region_count; i++) {
        const struct region_row *region = &profile->regions[i];
        if (profile->imported || profile->region_count > 1)
            add_cell(comparison, COMPARED_REGION, region->path, region->entries,
                     region->wall_s.avg);
    }
    add_code(comparison, profile);
}

void run_comparison_add(struct run_comparison *comparison, struct profile *profile)
{
    *APPEND(comparison->runs, comparison->run_count) =
        (struct compared_run){.profile = profile, .working_s = profile_working_time(profile)};
    add_rows(comparison, profile);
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
    int order = SMALLER_FIRST(a->ranks, b->ranks);
    order = order ? order : SMALLER_FIRST(a->start_unix_ns, b->start_unix_ns);
    return order ? order : strcmp(a->run, b->run);
}

static int by_kind_and_weight(const void *left, const void *right)
{
    const struct compared_row *a = left, *b = right;
    int order = SMALLER_FIRST(a->kind, b->kind);
    order = order ? order : LARGER_FIRST(a->weight, b->weight);
    return order ? order : strcmp(a->name, b->name);
}

static void weigh_rows(struct run_comparison *comparison)
{
    for (size_t i = 0; i < comparison->row_count; i++) {
        struct compared_row *row = &comparison->rows[i];
        if (row->kind == COMPARED_RUN)
            continue;
        row->weight = 0;
        if (comparison->mode == COMPARE_DIFF)
            row->weight = fabs(row->cells[1].time_s - row->cells[0].time_s);
        for (size_t run = 0; comparison->mode != COMPARE_DIFF && run < comparison->run_count; run++)
            row->weight =
                fmax(row->weight, row->cells[run].time_s / comparison->runs[run].working_s);
    }
    SORT(comparison->rows, comparison->row_count, by_kind_and_weight);
}

int run_comparison_end(struct run_comparison *comparison, struct error *err)
{
    struct compared_run *first = comparison->runs, *end = first + comparison->run_count;
    if (comparison->mode != COMPARE_DIFF) {
        for (const struct compared_run *run = first; run < end; run++)
            if (!run->profile->ranks)
                return error_set(err,
                                 "%s: the number of ranks is not in it; give the program's "
                                 "whole output",
                                 run->profile->run);
        SORT(comparison->runs, comparison->run_count, by_size);
    }
    for (struct compared_run *run = first; run < end; run++) {
        double growth = (double)run->profile->ranks / first->profile->ranks;
        double ratio = first->working_s / run->working_s;
        run->speedup = comparison->mode == COMPARE_WEAK ? ratio * growth : ratio;
        run->efficiency = run->speedup / growth;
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
        double new_s = cells[1].time_s - cells[1].mpi_s;
        if (row->kind == COMPARED_ZONE && new_s >= least_checked_share * new->working_s)
            check_growth(comparison, "zone ", row->name, cells[0].time_s - cells[0].mpi_s, new_s,
                         percent);
    }
}

void run_comparison_clear(struct run_comparison *comparison)
{
    for (size_t i = 0; i < comparison->run_count; i++) {
        profile_destroy(comparison->runs[i].profile);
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
