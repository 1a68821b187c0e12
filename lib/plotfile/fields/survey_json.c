/* survey_json.c: a survey, for scripts. */
#include "common/json.h"
#include "plotfile/fields/survey.h"

static json_t *figures(const struct statistics *statistics)
{
    bool any = statistics->range.min <= statistics->range.max;
    return json_pack("{so so so sI sI}", "min",
                     any ? json_real(statistics->range.min) : json_null(), "max",
                     any ? json_real(statistics->range.max) : json_null(), "sum",
                     json_figure(total_value(statistics->sum)), "nan",
                     (json_int_t)statistics->nan_count, "inf", (json_int_t)statistics->inf_count);
}

static json_t *level_statistics(const struct survey *survey, int level)
{
    const struct plotfile_mesh *mesh = &survey->file->mesh;
    json_t *all = json_object();
    for (int variable = 0; variable < mesh->variable_count; variable++)
        json_add_named(all, mesh->variables[variable], figures(&survey->levels[level][variable]));
    return all;
}

static json_t *box_list(const struct plotfile_level *grid, int dim)
{
    json_t *list = json_array();
    for (size_t box = 0; box < grid->box_count; box++)
        json_array_append_new(list,
                              json_pack("{so so}", "lo", json_integers(grid->boxes[box].lo, dim),
                                        "hi", json_integers(grid->boxes[box].hi, dim)));
    return list;
}

static json_t *level_json(const struct survey *survey, int level, bool list_boxes)
{
    const struct plotfile_mesh *mesh = &survey->file->mesh;
    const struct plotfile_level *grid = &mesh->levels[level];
    bool bare = source_is_bare(survey->file);
    int dim = mesh->dim;
    struct plotfile_box domain = bare ? box_around(grid->boxes, grid->box_count) : grid->domain;
    json_t *object =
        json_pack("{sI sI so so so so}", "boxes", (json_int_t)grid->box_count, "cells",
                  (json_int_t)level_cells(grid), "domain_lo", json_integers(domain.lo, dim),
                  "domain_hi", json_integers(domain.hi, dim), "index_type",
                  json_integers(grid->nodal, dim), "ghost", json_integers(grid->ghost, dim));
    if (!bare) {
        json_object_set_new(object, "dx", json_figures(grid->dx, dim));
        json_object_set_new(object, "step", json_integer(grid->step));
    }
    int32_t ratio[3];
    for (int axis = 0; axis < 3; axis++)
        ratio[axis] = plotfile_ratio(mesh, level, axis);
    if (level + 1 < mesh->level_count)
        json_object_set_new(object, "ratio_to_finer", json_integers(ratio, dim));
    if (survey->levels[level])
        json_object_set_new(object, "stats", level_statistics(survey, level));
    if (list_boxes)
        json_object_set_new(object, "box_list", box_list(grid, dim));
    return object;
}

static json_t *species_json(const struct survey *survey, int species)
{
    const struct plotfile_species *about = &survey->file->species[species].about;
    char *const *extra = about->columns + PLOTFILE_POSITION_COLUMN + survey->file->mesh.dim;
    json_t *counts = json_array();
    for (int level = 0; level < about->level_count; level++)
        json_array_append_new(counts, json_integer(about->count_per_level[level]));
    json_t *object = json_pack(
        "{sI so so so so}", "count", (json_int_t)about->count, "count_per_level", counts, "version",
        json_text(about->version), "real_components", json_texts(extra, about->real_count),
        "int_components", json_texts(extra + about->real_count, about->int_count));
    if (!survey->species)
        return object;
    json_t *sums = json_object(), *stats = json_object();
    for (int column = 0; column < about->column_count; column++) {
        const struct statistics *own = &survey->species[species][column];
        json_add_named(sums, about->columns[column], json_figure(total_value(own->sum)));
        json_add_named(stats, about->columns[column], figures(own));
    }
    json_object_set_new(object, "sums", sums);
    json_object_set_new(object, "stats", stats);
    return object;
}

static void add_findings(json_t *object, const struct survey *survey)
{
    const struct plotfile_mesh *mesh = &survey->file->mesh;
    json_t *integrals = json_object(), *first_bad = json_object();
    for (int variable = 0; variable < mesh->variable_count; variable++) {
        int level = 0;
        struct statistics all = survey_overall(survey, variable, &level);
        const char *name = mesh->variables[variable];
        if (survey_has_integrals(survey->file))
            json_add_named(integrals, name, json_figure(total_value(all.integral)));
        if (statistics_bad(&all))
            json_add_named(first_bad, name,
                           json_pack("{si so so}", "level", level, "index",
                                     json_integers(all.first_bad, mesh->dim), "value",
                                     json_figure(all.first_bad_value)));
    }
    json_object_set_new(object, "integrals", integrals);
    json_object_set_new(object, "first_bad", first_bad);
}

json_t *survey_json(const struct survey *survey, bool list_boxes)
{
    static const char *const kinds[] = {"plotfile", "multifab", "fab", "hdf5"};
    const struct plotfile *file = survey->file;
    const struct plotfile_mesh *mesh = &file->mesh;
    bool bare = source_is_bare(file);
    json_t *object =
        json_pack("{so ss si so so}", "path", json_text(file->path), "kind", kinds[file->kind],
                  "dim", mesh->dim, "time", bare ? json_null() : json_figure(mesh->time),
                  "variables", json_texts(mesh->variables, mesh->variable_count));
    if (!bare) {
        json_object_set_new(object, "coord_sys", json_integer(mesh->coordinates));
        json_object_set_new(object, "prob_lo", json_figures(mesh->prob_lo, mesh->dim));
        json_object_set_new(object, "prob_hi", json_figures(mesh->prob_hi, mesh->dim));
    }
    json_t *levels = json_array(), *particles = json_object();
    for (int level = 0; level < mesh->level_count; level++)
        json_array_append_new(levels, level_json(survey, level, list_boxes));
    for (int species = 0; species < file->species_count; species++)
        json_add_named(particles, file->species[species].about.name, species_json(survey, species));
    json_object_set_new(object, "levels", levels);
    json_object_set_new(object, "particles", particles);
    json_object_set_new(object, "notes", json_texts(file->unread.items, file->unread.count));
    if (survey->levels[0])
        add_findings(object, survey);
    return object;
}
