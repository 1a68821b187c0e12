#include "plotfile/fields/probe.h"

#include "common/error.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/text.h"
#include "plotfile/fields/survey.h"
#include "plotfile/io/cursor.h"
#include "plotfile/io/decimal.h"
#include "plotfile/io/index.h"

#include <stdlib.h>

bool probe_parse_point(struct point *point, const char *text)
{
    char *copy = xstrdup(text), *rest = copy;
    bool fit = true;
    *point = (struct point){0};
    for (char *word; fit && (word = strsep(&rest, ",")); point->axis_count++)
        fit = point->axis_count < 3 &&
              text_to_number(text_trim(word), &point->position[point->axis_count]);
    free(copy);
    return fit;
}

bool probe_parse_cell(struct cell_name *cell, const char *text)
{
    char *stop;
    long level = strtol(text, &stop, 10);
    struct point indices;
    if (stop == text || *stop != ':' || level < 0 || level > INT32_MAX ||
        !probe_parse_point(&indices, stop + 1))
        return false;
    *cell = (struct cell_name){.level = (int)level, .index_count = indices.axis_count};
    for (int axis = 0; axis < 3; axis++) {
        double index = indices.position[axis];
        if (index != floor(index) || fabs(index) > BOX_INDEX_LIMIT)
            return false;
        cell->index[axis] = (int32_t)index;
    }
    return true;
}

static struct plotfile_box single(const int32_t cell[3])
{
    return (struct plotfile_box){{cell[0], cell[1], cell[2]}, {cell[0], cell[1], cell[2]}};
}

/* The cell of the finest level's domain at POINT, whether or not a box holds it. */
static int locate(const struct plotfile *file, const struct point *point, int free_axis,
                  struct plotfile_box *found, struct error *err)
{
    const struct plotfile_mesh *mesh = &file->mesh;
    if (point->axis_count && point->axis_count != mesh->dim)
        return error_set(err, "%s is %dD, but the point has %d coordinates", file->path, mesh->dim,
                         point->axis_count);
    struct plotfile_box extent = mesh_extent(mesh);
    int32_t cell[3] = {0};
    for (int axis = 0; axis < mesh->dim; axis++) {
        double position = point->position[axis];
        if (!point->axis_count || axis == free_axis)
            cell[axis] = extent.lo[axis] + (int32_t)(box_length(&extent, axis) / 2);
        else if (position >= mesh->prob_lo[axis] && position <= mesh->prob_hi[axis])
            cell[axis] = mesh_index(mesh, mesh->level_count - 1, axis, position);
        else
            return error_set(err, "%s: %s = %g is outside the domain, %g to %g", file->path,
                             mesh_axis_name(mesh, axis), position, mesh->prob_lo[axis],
                             mesh->prob_hi[axis]);
    }
    *found = single(cell);
    return 0;
}

int probe_find(const struct plotfile *file, const struct point *point, struct cell_name *cell,
               struct error *err)
{
    const struct plotfile_mesh *mesh = &file->mesh;
    struct plotfile_box finest;
    if (locate(file, point, -1, &finest, err) < 0)
        return -1;
    for (int level = mesh->level_count - 1; level >= 0; level--) {
        struct plotfile_box here = mesh_rescale(mesh, &finest, mesh->level_count - 1, level);
        struct box_search search = box_search(source_index(file, level), &here);
        *cell = (struct cell_name){level, mesh->dim, {here.lo[0], here.lo[1], here.lo[2]}};
        if (box_search_next(&search))
            return 0;
    }
    return error_set(err, "%s: no box holds that point", file->path);
}

static int read_cell(const struct plotfile *file, const struct cell_name *cell, double *values,
                     struct error *err)
{
    const struct plotfile_mesh *mesh = &file->mesh;
    if (cell->level >= mesh->level_count)
        return error_set(err, "%s has no level %d; its finest is %d", file->path, cell->level,
                         mesh->level_count - 1);
    if (cell->index_count < mesh->dim)
        return error_set(err, "%s is %dD, so a cell needs %d indices", file->path, mesh->dim,
                         mesh->dim);
    const struct plotfile_level *grid = &mesh->levels[cell->level];
    struct plotfile_box wanted = single(cell->index);
    size_t box = 0;
    while (box < grid->box_count && !box_contains(&grid->boxes[box], &wanted))
        box++;
    if (box == grid->box_count)
        return error_set(err, "%s: no box of level %d holds cell %s; the domain is %s to %s",
                         file->path, cell->level, cell_text(cell->index, cell->index_count).text,
                         cell_text(grid->domain.lo, mesh->dim).text,
                         cell_text(grid->domain.hi, mesh->dim).text);
    struct cursor *cursor = cursor_open(file);
    int status = 0;
    for (int variable = 0; variable < mesh->variable_count && status == 0; variable++)
        status = cursor_copy(cursor, cell->level, box, variable, &wanted, &wanted,
                             &values[variable], 0, 0, err);
    cursor_close(cursor);
    return status;
}

static json_t *cell_json(const struct plotfile_mesh *mesh, const struct cell_name *cell,
                         const double *values)
{
    json_t *named = json_object();
    double position[3];
    for (int axis = 0; axis < mesh->dim; axis++)
        position[axis] = mesh_position(mesh, cell->level, axis, cell->index[axis]);
    for (int variable = 0; variable < mesh->variable_count; variable++)
        json_add_named(named, mesh->variables[variable], json_figure(values[variable]));
    return json_pack("{si so so so}", "level", cell->level, "index",
                     json_integers(cell->index, mesh->dim), "position",
                     json_figures(position, mesh->dim), "values", named);
}

int probe_print_cell(FILE *out, const struct plotfile *file, const struct cell_name *cell,
                     bool as_json, struct error *err)
{
    const struct plotfile_mesh *mesh = &file->mesh;
    double *values = xcalloc(mesh->variable_count, sizeof *values);
    int status = read_cell(file, cell, values, err);
    if (status == 0 && as_json) {
        json_print(out, cell_json(mesh, cell, values));
    } else if (status == 0) {
        char *place = survey_place(file, cell->level, cell->index);
        fprintf(out, "%s: %s\n", file->path, place);
        for (int variable = 0; variable < mesh->variable_count; variable++)
            fprintf(out, "  %s = %s\n", mesh->variables[variable],
                    decimal_exact(values[variable]).text);
        free(place);
    }
    free(values);
    return status;
}

enum { STRETCH_CELLS = 128 };

struct line {
    const struct plotfile *file;
    struct cursor *cursor;
    int axis;
    struct plotfile_box ahead; /* what is still to be printed, in cells of the finest level */
    double *values;
};

static int print_stretch(FILE *out, const struct line *line, int level, size_t box,
                         const struct plotfile_box *part, struct error *err)
{
    const struct plotfile_mesh *mesh = &line->file->mesh;
    for (int variable = 0; variable < mesh->variable_count; variable++)
        if (cursor_copy(line->cursor, level, box, variable, part, part,
                        line->values + variable * STRETCH_CELLS, 1, 1, err) < 0)
            return -1;
    char level_text[16];
    snprintf(level_text, sizeof level_text, "%d", level);
    for (int64_t i = 0; i < box_cells(part); i++) {
        int32_t cell[3];
        box_cell_at(part, i, cell);
        for (int axis = 0; axis < mesh->dim; axis++) {
            fputs(decimal_exact(mesh_position(mesh, level, axis, cell[axis])).text, out);
            putc(',', out);
        }
        fputs(level_text, out);
        for (int variable = 0; variable < mesh->variable_count; variable++) {
            putc(',', out);
            fputs(decimal_exact(line->values[variable * STRETCH_CELLS + i]).text, out);
        }
        putc('\n', out);
    }
    return 0;
}

/* Print from the finest box at the start of what is ahead, up to where a finer one begins. */
static int advance(FILE *out, struct line *line, struct error *err)
{
    const struct plotfile_mesh *mesh = &line->file->mesh;
    int axis = line->axis, finest = mesh->level_count - 1;
    struct plotfile_box stretch = line->ahead;
    if (box_length(&stretch, axis) > STRETCH_CELLS)
        stretch.hi[axis] = stretch.lo[axis] + STRETCH_CELLS - 1;
    for (int level = finest; level >= 0; level--) {
        struct plotfile_box here = mesh_rescale(mesh, &stretch, finest, level);
        for (struct box_search search = box_search(source_index(line->file, level), &here);
             box_search_next(&search);) {
            struct plotfile_box held = mesh_rescale(mesh, &search.shared, level, finest);
            if (search.shared.lo[axis] == here.lo[axis]) {
                line->ahead.lo[axis] = held.hi[axis] + 1;
                return print_stretch(out, line, level, search.box, &search.shared, err);
            }
            if (held.lo[axis] <= stretch.hi[axis])
                stretch.hi[axis] = held.lo[axis] - 1;
        }
    }
    line->ahead.lo[axis] = stretch.hi[axis] + 1;
    return 0;
}

int probe_print_line(FILE *out, const struct plotfile *file, const char *axis,
                     const struct point *point, struct error *err)
{
    const struct plotfile_mesh *mesh = &file->mesh;
    struct line line = {.file = file, .axis = mesh_axis(mesh, axis, err)};
    if (line.axis < 0)
        return error_prefix(err, "%s", file->path);
    if (locate(file, point, line.axis, &line.ahead, err) < 0)
        return -1;
    struct plotfile_box extent = mesh_extent(mesh);
    line.ahead.lo[line.axis] = extent.lo[line.axis];
    line.ahead.hi[line.axis] = extent.hi[line.axis] + mesh->levels[0].nodal[line.axis];

    for (int i = 0; i < mesh->dim; i++)
        fprintf(out, "%s,", mesh_axis_name(mesh, i));
    fputs("level", out);
    for (int variable = 0; variable < mesh->variable_count; variable++) {
        putc(',', out);
        text_put_csv(out, mesh->variables[variable]);
    }
    putc('\n', out);

    line.cursor = cursor_open(file);
    line.values = xcalloc(mesh->variable_count, STRETCH_CELLS * sizeof(double));
    int status = 0;
    while (status == 0 && line.ahead.lo[line.axis] <= line.ahead.hi[line.axis])
        status = advance(out, &line, err);
    free(line.values);
    cursor_close(line.cursor);
    return status;
}
