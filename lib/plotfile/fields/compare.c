/* compare.c: the structure of two plotfiles, and the verdict. */
#include "plotfile/fields/compare.h"

#include "common/memory.h"
#include "plotfile/io/decimal.h"
#include "plotfile/io/narrow.h"

#include <stdlib.h>

/* Headers may have been printed from float32, or with fewer digits. */
static bool same_length(double a, double b, double scale)
{
    return fabs(a - b) <= 1e-6 * scale;
}

static void compare_geometry(struct comparison *comparison)
{
    const struct plotfile_mesh *a = &comparison->a->mesh, *b = &comparison->b->mesh;
    if (source_is_bare(comparison->a) != source_is_bare(comparison->b))
        return;
    if (a->coordinates != b->coordinates)
        comparison_fault(comparison, "the coordinate systems differ");
    for (int axis = 0; axis < a->dim; axis++) {
        double scale = a->levels[0].dx[axis] * (double)box_length(&a->levels[0].domain, axis);
        if (!same_length(a->prob_lo[axis], b->prob_lo[axis], scale) ||
            !same_length(a->prob_hi[axis], b->prob_hi[axis], scale))
            comparison_fault(comparison,
                             "%s goes from %.10g to %.10g in A, and from %.10g to %.10g in B",
                             mesh_axis_name(a, axis), a->prob_lo[axis], a->prob_hi[axis],
                             b->prob_lo[axis], b->prob_hi[axis]);
        else if (box_length(&a->levels[0].domain, axis) == box_length(&b->levels[0].domain, axis) &&
                 !same_length(a->levels[0].dx[axis], b->levels[0].dx[axis], a->levels[0].dx[axis]))
            comparison_fault(comparison, "the cell sizes along %s differ", mesh_axis_name(a, axis));
    }
    if (pair_distance(a->time, b->time) > 0)
        words_add(&comparison->remarks, "the time is %s in A and %s in B",
                  decimal_exact(a->time).text, decimal_exact(b->time).text);
}

static bool level_is_comparable(struct comparison *comparison, int level)
{
    int dim = comparison->a->mesh.dim;
    const struct plotfile_level *a = &comparison->a->mesh.levels[level];
    const struct plotfile_level *b = &comparison->b->mesh.levels[level];
    bool alike = memcmp(a->nodal, b->nodal, sizeof a->nodal) == 0;
    for (int axis = 0; axis < 3; axis++)
        alike &= box_length(&a->domain, axis) == box_length(&b->domain, axis);
    if (!alike)
        comparison_fault(comparison, "level %d has the domain %s in A, and %s in B", level,
                         box_text(&a->domain, a->nodal, dim).text,
                         box_text(&b->domain, b->nodal, dim).text);
    return alike;
}

static int compare_meshes(struct comparison *comparison, struct plotfile *renumbered,
                          struct error *err)
{
    const struct plotfile_mesh *a = &comparison->a->mesh, *b = &comparison->b->mesh;
    int count, status = 0;
    struct match *variables =
        comparison_match(comparison, "variable", a->variables, a->variable_count, b->variables,
                         b->variable_count, &count);
    if (a->level_count != b->level_count)
        comparison_fault(comparison, "the finest level is %d in A, and %d in B", a->level_count - 1,
                         b->level_count - 1);
    for (int level = 0; level < a->level_count && level < b->level_count && status == 0; level++)
        if (level_is_comparable(comparison, level)) {
            source_renumber(renumbered, level, a->levels[level].domain.lo);
            status = compare_level(comparison, level, variables, count, err);
        }
    free(variables);
    return status;
}

static char **species_names(const struct plotfile *file)
{
    char **names = xcalloc(file->species_count, sizeof *names);
    for (int i = 0; i < file->species_count; i++)
        names[i] = file->species[i].about.name;
    return names;
}

static int compare_particles(struct comparison *comparison, struct error *err)
{
    for (int side = 0; side < 2; side++) {
        const struct words *unread = &(side ? comparison->b : comparison->a)->unread;
        for (size_t i = 0; i < unread->count; i++)
            comparison_fault(comparison, "in %c, %s", side ? 'B' : 'A', unread->items[i]);
    }
    char **a = species_names(comparison->a), **b = species_names(comparison->b);
    int count, status = 0;
    struct match *species =
        comparison_match(comparison, "particles", a, comparison->a->species_count, b,
                         comparison->b->species_count, &count);
    for (int i = 0; i < count && status == 0; i++)
        status = compare_species(comparison, species[i], err);
    free(species);
    free(a);
    free(b);
    return status;
}

int compare_plotfiles(struct comparison *comparison, const struct plotfile *a, struct plotfile *b,
                      struct tolerance tolerance, struct error *err)
{
    *comparison = (struct comparison){.a = a, .b = b, .tolerance = tolerance};
    if (a->mesh.dim != b->mesh.dim) {
        comparison_fault(comparison, "A is %dD and B is %dD", a->mesh.dim, b->mesh.dim);
        return 0;
    }
    compare_geometry(comparison);
    if (compare_meshes(comparison, b, err) < 0 || compare_particles(comparison, err) < 0)
        return -1;

    int64_t shared_nans = 0;
    for (size_t i = 0; i < comparison->difference_count; i++) {
        struct difference *found = &comparison->differences[i];
        found->agrees = !found->mismatches &&
                        found->max <= fmax(tolerance.absolute, tolerance.relative * found->largest);
        shared_nans += found->shared_nans;
    }
    if (shared_nans)
        words_add(&comparison->remarks, "both have NaN in the same places, %lld in all",
                  (long long)shared_nans);
    return 0;
}

bool comparison_agrees(const struct comparison *comparison)
{
    bool agrees = !comparison->faults.count;
    for (size_t i = 0; i < comparison->difference_count; i++)
        agrees &= comparison->differences[i].agrees;
    return agrees;
}

void comparison_free(struct comparison *comparison)
{
    words_clear(&comparison->faults);
    words_clear(&comparison->remarks);
    free(comparison->differences);
    *comparison = (struct comparison){0};
}
