/* survey_text.c: a survey, for people. */
#include "common/memory.h"
#include "plotfile/fields/survey.h"

#include <inttypes.h>
#include <stdlib.h>

char *survey_place(const struct plotfile *file, int level, const int32_t cell[3])
{
    const struct plotfile_mesh *mesh = &file->mesh;
    char position[128] = "";
    size_t used = 0;
    for (int axis = 0; axis < mesh->dim && !source_is_bare(file); axis++)
        used += snprintf(position + used, sizeof position - used, ", %s%s = %g", axis ? "" : "at ",
                         mesh_axis_name(mesh, axis), mesh_position(mesh, level, axis, cell[axis]));
    return xasprintf("level %d, cell %s%s", level, cell_text(cell, mesh->dim).text, position);
}

static char *variable_trouble(const struct survey *survey, int variable)
{
    int level = 0;
    struct statistics all = survey_overall(survey, variable, &level);
    if (!statistics_bad(&all))
        return NULL;
    double value = all.first_bad_value;
    char *place = survey_place(survey->file, level, all.first_bad);
    char *text = xasprintf("%s is %s on %s", survey->file->mesh.variables[variable],
                           isnan(value) ? "NaN"
                           : value > 0  ? "Inf"
                                        : "-Inf",
                           place);
    free(place);
    return text;
}

char *survey_trouble(const struct survey *survey)
{
    const struct plotfile *file = survey->file;
    char *text = NULL;
    for (int variable = 0; variable < file->mesh.variable_count && !text; variable++)
        text = variable_trouble(survey, variable);
    for (int species = 0; species < file->species_count; species++) {
        const struct plotfile_species *about = &file->species[species].about;
        for (int column = 0; column < about->column_count && !text; column++)
            if (statistics_bad(&survey->species[species][column]))
                text =
                    xasprintf("%s is not finite in %" PRId64 " of the %s", about->columns[column],
                              statistics_bad(&survey->species[species][column]), about->name);
    }
    return text;
}

static void print_title(FILE *out, const struct plotfile *file)
{
    static const char *const kinds[] = {"plotfile", "MultiFab", "FAB", "HDF5 plotfile"};
    static const char *const systems[] = {"Cartesian", "RZ", "spherical"};
    const struct plotfile_mesh *mesh = &file->mesh;
    fprintf(out, "%s: %dD ", file->path, mesh->dim);
    if (source_is_bare(file)) {
        fprintf(out, "%s\n", kinds[file->kind]);
        return;
    }
    fprintf(out, "%s %s, step %" PRId64 ", time %.10g\n", systems[mesh->coordinates],
            kinds[file->kind], mesh->levels[0].step, mesh->time);
    for (int axis = 0; axis < mesh->dim; axis++)
        fprintf(out, "%s%s from %g to %g", axis ? ", " : "", mesh_axis_name(mesh, axis),
                mesh->prob_lo[axis], mesh->prob_hi[axis]);
    putc('\n', out);
}

static void print_level(FILE *out, const struct plotfile *file, int level)
{
    const struct plotfile_mesh *mesh = &file->mesh;
    const struct plotfile_level *grid = &mesh->levels[level];
    fprintf(out, "%5d %8zu %13" PRId64, level, grid->box_count, level_cells(grid));
    if (level_is_nodal(grid))
        fprintf(out, " %7s", "-");
    else
        fprintf(out, " %6.3g%%", 100 * (double)level_cells(grid) / box_size(&grid->domain));
    fprintf(out, "  %s to %s", cell_text(grid->domain.lo, mesh->dim).text,
            cell_text(grid->domain.hi, mesh->dim).text);
    for (int axis = 0; axis < mesh->dim && !source_is_bare(file); axis++)
        fprintf(out, "%s%g", axis ? " x " : ", cells of ", grid->dx[axis]);
    if (level_is_nodal(grid))
        fprintf(out, ", nodal %s", cell_text(grid->nodal, mesh->dim).text);
    if (grid->ghost[0] || grid->ghost[1] || grid->ghost[2])
        fprintf(out, ", ghost %s", cell_text(grid->ghost, mesh->dim).text);
    fputs(encoding_width(file->stores[level].encoding) == 4 ? ", float32\n" : "\n", out);
}

static int widest(char *const *names, int count, const char *heading)
{
    size_t width = strlen(heading);
    for (int i = 0; i < count; i++)
        width = strlen(names[i]) > width ? strlen(names[i]) : width;
    return width < 40 ? (int)width : 40;
}

static void print_figures(FILE *out, const struct statistics *statistics, bool with_sum)
{
    if (statistics->range.min <= statistics->range.max)
        fprintf(out, " %17.10g %17.10g", statistics->range.min, statistics->range.max);
    else
        fprintf(out, " %17s %17s", "-", "-");
    if (with_sum)
        fprintf(out, " %17.10g", total_value(statistics->sum));
    else
        fprintf(out, " %17s", "");
}

static void end_row(FILE *out, const struct statistics *statistics)
{
    if (statistics->nan_count)
        fprintf(out, "  %" PRId64 " NaN", statistics->nan_count);
    if (statistics->inf_count)
        fprintf(out, "  %" PRId64 " Inf", statistics->inf_count);
    putc('\n', out);
}

static void print_variable(FILE *out, const struct survey *survey, int variable, int width)
{
    const struct plotfile_mesh *mesh = &survey->file->mesh;
    int bad_level;
    struct statistics all = survey_overall(survey, variable, &bad_level);
    fprintf(out, "%-*s %5s", width, mesh->variables[variable], mesh->level_count > 1 ? "all" : "0");
    print_figures(out, &all, mesh->level_count == 1);
    if (survey_has_integrals(survey->file))
        fprintf(out, " %17.10g", total_value(all.integral));
    end_row(out, &all);
    for (int level = 0; level < mesh->level_count && mesh->level_count > 1; level++) {
        fprintf(out, "%-*s %5d", width, "", level);
        print_figures(out, &survey->levels[level][variable], true);
        end_row(out, &survey->levels[level][variable]);
    }
}

static void print_variables(FILE *out, const struct survey *survey)
{
    const struct plotfile_mesh *mesh = &survey->file->mesh;
    if (!survey->levels[0]) {
        fputs("\nvariables\n", out);
        for (int variable = 0; variable < mesh->variable_count; variable++)
            fprintf(out, "  %s\n", mesh->variables[variable]);
        return;
    }
    int width = widest(mesh->variables, mesh->variable_count, "variable");
    fprintf(out, "\n%-*s %5s %17s %17s %17s%s\n", width, "variable", "level", "min", "max", "sum",
            survey_has_integrals(survey->file) ? "          integral" : "");
    for (int variable = 0; variable < mesh->variable_count; variable++)
        print_variable(out, survey, variable, width);
    const char *gap = "\n";
    for (int variable = 0; variable < mesh->variable_count; variable++) {
        char *trouble = variable_trouble(survey, variable);
        if (trouble) {
            fprintf(out, "%sFirst bad value: %s\n", gap, trouble);
            gap = "";
        }
        free(trouble);
    }
}

static void print_species(FILE *out, const struct survey *survey, int species)
{
    const struct plotfile_species *about = &survey->file->species[species].about;
    fprintf(out, "\n%s: %" PRId64 " particles", about->name, about->count);
    for (int level = 0; level < about->level_count && about->level_count > 1; level++)
        fprintf(out, ", %" PRId64 " on level %d", about->count_per_level[level], level);
    putc('\n', out);
    int width = widest(about->columns, about->column_count, "component");
    if (survey->species)
        fprintf(out, "  %-*s %17s %17s %17s\n", width, "component", "min", "max", "sum");
    for (int column = 0; column < about->column_count; column++) {
        fprintf(out, "  %-*s", survey->species ? width : 0, about->columns[column]);
        if (survey->species)
            print_figures(out, &survey->species[species][column], true);
        end_row(out, survey->species ? &survey->species[species][column] : &(struct statistics){0});
    }
}

void survey_print(FILE *out, const struct survey *survey, bool list_boxes)
{
    const struct plotfile *file = survey->file;
    const struct plotfile_mesh *mesh = &file->mesh;
    print_title(out, file);
    fprintf(out, "\n%5s %8s %13s %7s  %s\n", "level", "boxes", "cells", "covers", "domain");
    for (int level = 0; level < mesh->level_count; level++)
        print_level(out, file, level);
    for (int level = 0; level < mesh->level_count && list_boxes; level++) {
        const struct plotfile_level *grid = &mesh->levels[level];
        fprintf(out, "\nboxes of level %d\n", level);
        for (size_t box = 0; box < grid->box_count; box++)
            fprintf(out, "%7zu  %s\n", box,
                    box_text(&grid->boxes[box], grid->nodal, mesh->dim).text);
    }
    print_variables(out, survey);
    for (int species = 0; species < file->species_count; species++)
        print_species(out, survey, species);
    for (size_t i = 0; i < file->unread.count; i++)
        fprintf(out, "\nNote: %s.\n", file->unread.items[i]);
}
