#include "plotfile/io/narrow.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "plotfile/io/index.h"

#include <math.h>
#include <stdlib.h>

static bool parse_end(char *text, double open_end, double *value)
{
    *value = open_end;
    text = text_trim(text);
    return !*text || text_to_number(text, value);
}

bool region_parse(struct region *region, const char *text)
{
    char *copy = xstrdup(text), *rest = copy;
    bool fit = true;
    *region = (struct region){0};
    for (char *span; fit && (span = strsep(&rest, ","));) {
        int axis = region->axis_count++;
        char *lo = strsep(&span, ":");
        fit = axis < 3 && span && parse_end(lo, -INFINITY, &region->lo[axis]) &&
              parse_end(span, INFINITY, &region->hi[axis]) && region->lo[axis] < region->hi[axis];
    }
    free(copy);
    return fit;
}

int region_resolve(struct region *region, const struct plotfile *file, struct error *err)
{
    const struct plotfile_mesh *mesh = &file->mesh;
    if (region->axis_count > mesh->dim)
        return error_set(err, "%s is %dD, but the region has %d axes", file->path, mesh->dim,
                         region->axis_count);
    struct plotfile_box extent = mesh_extent(mesh);
    for (int axis = 0; axis < mesh->dim; axis++) {
        double lo = mesh_face(mesh, mesh->level_count - 1, axis, extent.lo[axis]);
        double hi = mesh_face(mesh, mesh->level_count - 1, axis, extent.hi[axis] + 1);
        region->lo[axis] = axis < region->axis_count ? fmax(region->lo[axis], lo) : lo;
        region->hi[axis] = axis < region->axis_count ? fmin(region->hi[axis], hi) : hi;
        if (region->lo[axis] >= region->hi[axis])
            return error_set(err, "%s: the region is outside the data, which have %s from %g to %g",
                             file->path, mesh_axis_name(mesh, axis), lo, hi);
    }
    region->axis_count = mesh->dim;
    return 0;
}

struct choice {
    int *variables;
    size_t count;
};

static int choose(struct choice *choice, const struct plotfile *file, const char *name,
                  struct error *err)
{
    int variable = plotfile_variable(file, name, err);
    for (size_t i = 0; i < choice->count; i++)
        if (choice->variables[i] == variable)
            return 0;
    if (variable >= 0)
        *APPEND(choice->variables, choice->count) = variable;
    return variable;
}

/* A name may itself hold commas, so the whole of TEXT is tried first. */
static int choose_list(struct choice *choice, const struct plotfile *file, const char *text,
                       struct error *err)
{
    if (choose(choice, file, text, err) >= 0)
        return 0;
    char *copy = xstrdup(text), *rest = copy;
    int status = 0;
    for (char *name; status >= 0 && (name = strsep(&rest, ","));)
        status = choose(choice, file, text_trim(name), err);
    free(copy);
    return status;
}

static int keep_variables(struct plotfile *file, const struct selection *selection,
                          struct error *err)
{
    struct plotfile_mesh *mesh = &file->mesh;
    struct choice choice = {0};
    for (size_t i = 0; i < selection->variable_count; i++)
        if (choose_list(&choice, file, selection->variables[i], err) < 0) {
            free(choice.variables);
            return -1;
        }
    char **names = xcalloc(choice.count, sizeof *names);
    for (size_t i = 0; i < choice.count; i++)
        names[i] = xstrdup(mesh->variables[choice.variables[i]]);
    while (mesh->variable_count)
        free(mesh->variables[--mesh->variable_count]);
    free(mesh->variables);
    mesh->variables = names;
    mesh->variable_count = (int)choice.count;
    file->variable_slots = choice.variables;
    return 0;
}

static void drop_finest_level(struct plotfile_mesh *mesh)
{
    free(mesh->levels[--mesh->level_count].boxes);
}

/* From here on the mesh's boxes are not those on disk. */
static void detach_boxes(struct plotfile *file, int level)
{
    const struct plotfile_level *grid = &file->mesh.levels[level];
    struct store *store = &file->stores[level];
    box_index_destroy(store->index);
    store->index = NULL;
    if (store->uncut)
        return;
    store->uncut = xcalloc(grid->box_count, sizeof *store->uncut);
    memcpy(store->uncut, grid->boxes, grid->box_count * sizeof *store->uncut);
}

void source_renumber(struct plotfile *file, int level, const int32_t lo[3])
{
    struct plotfile_level *grid = &file->mesh.levels[level];
    if (memcmp(grid->domain.lo, lo, sizeof grid->domain.lo) == 0)
        return;
    detach_boxes(file, level);
    for (int axis = 0; axis < 3; axis++) {
        int32_t shift = grid->domain.lo[axis] - lo[axis];
        file->stores[level].shift[axis] += shift;
        for (size_t i = 0; i <= grid->box_count; i++) {
            struct plotfile_box *box = i < grid->box_count ? &grid->boxes[i] : &grid->domain;
            box->lo[axis] = (int32_t)((int64_t)box->lo[axis] - shift);
            box->hi[axis] = (int32_t)((int64_t)box->hi[axis] - shift);
        }
    }
}

static void crop_level(struct plotfile *file, int level, struct plotfile_box cells)
{
    struct plotfile_level *grid = &file->mesh.levels[level];
    struct store *store = &file->stores[level];
    detach_boxes(file, level);
    grid->domain = cells;
    for (int axis = 0; axis < 3; axis++)
        cells.hi[axis] += grid->nodal[axis];
    size_t kept = 0;
    for (size_t box = 0; box < grid->box_count; box++) {
        struct plotfile_box part;
        if (!box_intersect(&grid->boxes[box], &cells, &part))
            continue;
        grid->boxes[kept] = part;
        store->uncut[kept] = store->uncut[box];
        store->places[kept++] = store->places[box];
    }
    grid->box_count = kept;
    source_renumber(file, level, (int32_t[3]){0});
}

static int crop(struct plotfile *file, struct region region, struct error *err)
{
    const double slack = 1e-7; /* of a cell, so that an end on a face takes in no more */
    struct plotfile_mesh *mesh = &file->mesh;
    if (region_resolve(&region, file, err) < 0)
        return -1;
    const struct plotfile_level *base = &mesh->levels[0];
    struct plotfile_box cells[MOST_LEVELS] = {0};
    for (int axis = 0; axis < mesh->dim; axis++) {
        double origin = mesh->prob_lo[axis], dx = base->dx[axis];
        double length = (double)box_length(&base->domain, axis);
        double lo = fmin(floor((region.lo[axis] - origin) / dx + slack), length - 1);
        double end = fmax(fmin(ceil((region.hi[axis] - origin) / dx - slack), length), lo + 1);
        cells[0].lo[axis] = base->domain.lo[axis] + (int32_t)lo;
        cells[0].hi[axis] = base->domain.lo[axis] + (int32_t)end - 1;
        mesh->prob_lo[axis] = origin + lo * dx;
        if (end < length)
            mesh->prob_hi[axis] = origin + end * dx;
    }
    for (int level = 1; level < mesh->level_count; level++)
        cells[level] = mesh_rescale(mesh, &cells[0], 0, level);
    for (int level = 0; level < mesh->level_count; level++)
        crop_level(file, level, cells[level]);
    while (mesh->level_count > 1 && !mesh->levels[mesh->level_count - 1].box_count)
        drop_finest_level(mesh);
    file->cropped = true;
    return base->box_count ? 0 : error_set(err, "%s: no box lies in the region", file->path);
}

int source_narrow(struct plotfile *file, const struct selection *selection, struct error *err)
{
    if (selection->variable_count && keep_variables(file, selection, err) < 0)
        return -1;
    while (selection->level_count && file->mesh.level_count > selection->level_count)
        drop_finest_level(&file->mesh);
    return selection->region.axis_count ? crop(file, selection->region, err) : 0;
}

struct plotfile *source_open_part(const char *path, const struct selection *selection,
                                  struct error *err)
{
    struct plotfile *file = plotfile_open(path, err);
    if (!file || source_narrow(file, selection, err) == 0)
        return file;
    plotfile_close(file);
    return NULL;
}
