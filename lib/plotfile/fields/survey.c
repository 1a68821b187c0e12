#include "plotfile/fields/survey.h"

#include "common/memory.h"
#include "plotfile/io/index.h"
#include "plotfile/io/walk.h"

#include <stdlib.h>

struct surveyor {
    struct statistics *statistics;
    double *volumes, *products;
};

struct pass {
    const struct plotfile *file;
    bool integrate;
    struct surveyor workers[PARALLEL_MOST];
};

static struct statistics *new_statistics(int count)
{
    struct statistics *statistics = xcalloc(count, sizeof *statistics);
    for (int i = 0; i < count; i++)
        statistics[i].range = EMPTY_RANGE;
    return statistics;
}

static void offer_bad(struct statistics *into, const int32_t cell[3], double value)
{
    int axis = 2;
    while (axis > 0 && cell[axis] == into->first_bad[axis])
        axis--;
    if (statistics_bad(into) && cell[axis] >= into->first_bad[axis])
        return;
    memcpy(into->first_bad, cell, sizeof into->first_bad);
    into->first_bad_value = value;
}

static void add_tally(struct statistics *into, struct tally tally)
{
    range_widen(&into->range, tally.range);
    total_add(&into->sum, tally.sum);
    into->nan_count += tally.nan_count;
    into->inf_count += tally.inf_count;
}

static void merge(struct statistics *into, const struct statistics *other)
{
    range_widen(&into->range, other->range);
    total_merge(&into->sum, other->sum);
    total_merge(&into->integral, other->integral);
    into->nan_count += other->nan_count;
    into->inf_count += other->inf_count;
}

/* A cell's volume is the product of one such factor for each axis. */
static double volume_factor(const struct plotfile_mesh *mesh, int level, int axis, int64_t index)
{
    if (axis >= mesh->dim)
        return 1;
    double dx = mesh->levels[level].dx[axis], middle = mesh_position(mesh, level, axis, index);
    double around = mesh->dim == 3 ? 1 : 2 * M_PI;
    if (mesh->coordinates == PLOTFILE_RZ && axis == 0)
        return around * middle * dx;
    if (mesh->coordinates == PLOTFILE_SPHERICAL && axis == 0)
        return around * (mesh->dim == 1 ? 2 : 1) * (middle * middle + dx * dx / 12) * dx;
    if (mesh->coordinates == PLOTFILE_SPHERICAL && axis == 1)
        return 2 * sin(middle) * sin(dx / 2);
    return dx;
}

static void fill_volumes(double *volumes, const struct plotfile_mesh *mesh,
                         const struct piece *piece)
{
    const struct plotfile_box *part = &piece->part;
    int64_t length = box_length(part, 0);
    for (int64_t i = 0; i < length; i++)
        volumes[i] = volume_factor(mesh, piece->level, 0, part->lo[0] + i);
    /* Backwards, because the first row holds the factors until its own turn. */
    for (int64_t k = part->hi[2]; k >= part->lo[2]; k--)
        for (int64_t j = part->hi[1]; j >= part->lo[1]; j--) {
            double *row = volumes + box_offset(part, part->lo[0], j, k);
            double factor =
                volume_factor(mesh, piece->level, 1, j) * volume_factor(mesh, piece->level, 2, k);
            for (int64_t i = 0; i < length; i++)
                row[i] = volumes[i] * factor;
        }
}

/* The volume of each cell of the piece, 0 where a finer box covers it. NULL if all have the same,
 * which is then in *EACH. */
static const double *find_volumes(const struct pass *pass, const struct piece *piece, double *each)
{
    const struct plotfile_mesh *mesh = &pass->file->mesh;
    const struct plotfile_box *part = &piece->part;
    double *volumes = pass->workers[piece->worker].volumes;
    int level = piece->level;
    bool filled = mesh->coordinates != PLOTFILE_CARTESIAN;
    if (filled)
        fill_volumes(volumes, mesh, piece);
    *each = 1;
    for (int axis = 0; axis < mesh->dim; axis++)
        *each *= mesh->levels[level].dx[axis];
    if (level + 1 == mesh->level_count)
        return filled ? volumes : NULL;

    struct plotfile_box fine = mesh_rescale(mesh, part, level, level + 1);
    for (struct box_search search = box_search(source_index(pass->file, level + 1), &fine);
         box_search_next(&search); filled = true) {
        if (!filled)
            fill_volumes(volumes, mesh, piece);
        struct plotfile_box covered = mesh_rescale(mesh, &search.shared, level + 1, level);
        for (int64_t k = covered.lo[2]; k <= covered.hi[2]; k++)
            for (int64_t j = covered.lo[1]; j <= covered.hi[1]; j++)
                memset(volumes + box_offset(part, covered.lo[0], j, k), 0,
                       box_length(&covered, 0) * sizeof *volumes);
    }
    return filled ? volumes : NULL;
}

static void find_bad(struct statistics *into, const struct piece *piece,
                     const plotfile_value *values)
{
    int64_t first = 0;
    int32_t cell[3];
    while (isfinite(values[first]))
        first++;
    box_cell_at(&piece->part, first, cell);
    offer_bad(into, cell, values[first]);
}

static int visit(void *context, const struct piece *piece, struct error *err)
{
    struct pass *pass = context;
    struct surveyor *worker = &pass->workers[piece->worker];
    int variable_count = pass->file->mesh.variable_count;
    if (!worker->statistics) {
        worker->statistics = new_statistics(variable_count);
        worker->volumes = xreallocarray(NULL, PIECE_CELLS, sizeof(double));
        worker->products = xreallocarray(NULL, PIECE_CELLS, sizeof(double));
    }
    int64_t cells = box_cells(&piece->part);
    double each = 0;
    const double *volumes = pass->integrate ? find_volumes(pass, piece, &each) : NULL;
    for (int variable = 0; variable < variable_count; variable++) {
        struct statistics *into = &worker->statistics[variable];
        const plotfile_value *values = piece_read(piece, variable, err);
        if (!values)
            return -1;
        struct tally tally = kernel_tally(values, cells);
        if (tally.nan_count + tally.inf_count)
            find_bad(into, piece, values);
        add_tally(into, tally);
        for (int64_t i = 0; volumes && i < cells; i++)
            worker->products[i] = volumes[i] * values[i];
        total_add(&into->integral,
                  volumes ? kernel_tally(worker->products, cells).sum : each * tally.sum);
    }
    return 0;
}

static int survey_level(struct survey *survey, int level, bool integrate, struct error *err)
{
    const struct plotfile *file = survey->file;
    int count = file->mesh.variable_count;
    struct pass pass = {.file = file, .integrate = integrate};
    struct walk walk = {
        .file = file, .level = level, .variables_read = count, .visit = visit, .context = &pass};
    int status = walk_level(&walk, err);

    struct statistics *all = survey->levels[level] = new_statistics(count);
    for (struct surveyor *worker = pass.workers; worker < pass.workers + PARALLEL_MOST; worker++) {
        for (int variable = 0; worker->statistics && variable < count; variable++) {
            const struct statistics *own = &worker->statistics[variable];
            if (statistics_bad(own))
                offer_bad(&all[variable], own->first_bad, own->first_bad_value);
            merge(&all[variable], own);
        }
        free(worker->statistics);
        free(worker->volumes);
        free(worker->products);
    }
    return status;
}

static int survey_species(void *context, int worker, int64_t species, struct error *err)
{
    (void)worker;
    struct survey *survey = context;
    int columns = survey->file->species[species].about.column_count, status;
    struct statistics *all = survey->species[species] = new_statistics(columns);
    struct plotfile_particles *particles = plotfile_particles_open(survey->file, (int)species);
    double *values = xreallocarray(NULL, PIECE_CELLS, sizeof *values);
    for (struct plotfile_batch batch;
         (status = plotfile_particles_next(particles, &batch, err)) > 0;)
        for (int column = 0; column < columns; column++) {
            for (size_t i = 0; i < batch.count; i++)
                values[i] = batch.rows[i * columns + column];
            add_tally(&all[column], kernel_tally(values, (int64_t)batch.count));
        }
    free(values);
    plotfile_particles_close(particles);
    return status;
}

static int survey_levels(struct survey *survey, const struct plotfile *file, bool integrate,
                         struct error *err)
{
    *survey = (struct survey){.file = file};
    for (int level = 0; level < file->mesh.level_count; level++)
        if (survey_level(survey, level, integrate, err) < 0)
            return -1;
    return 0;
}

int survey_take_cells(struct survey *survey, const struct plotfile *file, struct error *err)
{
    return survey_levels(survey, file, false, err);
}

int survey_take(struct survey *survey, const struct plotfile *file, struct error *err)
{
    if (survey_levels(survey, file, survey_has_integrals(file), err) < 0)
        return -1;
    survey->species = xcalloc(file->species_count, sizeof *survey->species);
    return parallel_for(file->species_count, PARALLEL_MOST, survey_species, survey, err);
}

void survey_free(struct survey *survey)
{
    for (int level = 0; level < MOST_LEVELS; level++)
        free(survey->levels[level]);
    for (int species = 0; survey->species && species < survey->file->species_count; species++)
        free(survey->species[species]);
    free(survey->species);
    *survey = (struct survey){0};
}

struct statistics survey_overall(const struct survey *survey, int variable, int *bad_level)
{
    struct statistics all = {.range = EMPTY_RANGE};
    for (int level = 0; level < survey->file->mesh.level_count; level++) {
        const struct statistics *own = &survey->levels[level][variable];
        if (statistics_bad(own) && !statistics_bad(&all)) {
            offer_bad(&all, own->first_bad, own->first_bad_value);
            *bad_level = level;
        }
        merge(&all, own);
    }
    return all;
}

bool survey_has_integrals(const struct plotfile *file)
{
    return !source_is_bare(file) && !level_is_nodal(&file->mesh.levels[0]);
}
