/* mesh.c: where a mesh's cells lie, and whether it makes sense. */
#include "common/error.h"
#include "plotfile/io/box.h"

#include <math.h>
#include <stdlib.h>

int plotfile_ratio(const struct plotfile_mesh *mesh, int level, int axis)
{
    if (level + 1 >= mesh->level_count)
        return 1;
    return (int)(box_length(&mesh->levels[level + 1].domain, axis) /
                 box_length(&mesh->levels[level].domain, axis));
}

struct plotfile_box mesh_rescale(const struct plotfile_mesh *mesh, const struct plotfile_box *box,
                                 int from, int to)
{
    const struct plotfile_box *source = &mesh->levels[from].domain;
    const struct plotfile_box *target = &mesh->levels[to].domain;
    struct plotfile_box result;
    for (int axis = 0; axis < 3; axis++) {
        int64_t have = box_length(source, axis), want = box_length(target, axis);
        int64_t lo = (int64_t)box->lo[axis] - source->lo[axis];
        int64_t end = (int64_t)box->hi[axis] + 1 - source->lo[axis];
        result.lo[axis] = target->lo[axis] + floor_divide(lo * want, have);
        result.hi[axis] = target->lo[axis] + floor_divide(end * want - 1, have);
    }
    return result;
}

double mesh_face(const struct plotfile_mesh *mesh, int level, int axis, int64_t index)
{
    const struct plotfile_level *grid = &mesh->levels[level];
    return mesh->prob_lo[axis] + (double)(index - grid->domain.lo[axis]) * grid->dx[axis];
}

double mesh_position(const struct plotfile_mesh *mesh, int level, int axis, int64_t index)
{
    const struct plotfile_level *grid = &mesh->levels[level];
    double cells = (double)(index - grid->domain.lo[axis]) + (grid->nodal[axis] ? 0 : 0.5);
    return mesh->prob_lo[axis] + cells * grid->dx[axis];
}

int32_t mesh_index(const struct plotfile_mesh *mesh, int level, int axis, double position)
{
    const struct plotfile_level *grid = &mesh->levels[level];
    double cells = (position - mesh->prob_lo[axis]) / grid->dx[axis];
    double last = (double)(box_length(&grid->domain, axis) - 1 + grid->nodal[axis]);
    /* A position on a face belongs to the cell above it, whichever way it was rounded. */
    cells += grid->nodal[axis] ? 0.5 : 1e-7;
    return grid->domain.lo[axis] + (int32_t)(cells > last ? last : cells > 0 ? cells : 0);
}

struct plotfile_box mesh_extent(const struct plotfile_mesh *mesh)
{
    const struct plotfile_level *base = &mesh->levels[0];
    struct plotfile_box extent = base->domain;
    if (base->box_count) {
        struct plotfile_box around = box_around(base->boxes, base->box_count);
        if (!box_intersect(&around, &base->domain, &extent))
            extent = base->domain;
    }
    return mesh_rescale(mesh, &extent, 0, mesh->level_count - 1);
}

const char *mesh_axis_name(const struct plotfile_mesh *mesh, int axis)
{
    static const char *const names[][3] = {
        [PLOTFILE_CARTESIAN] = {"x", "y", "z"},
        [PLOTFILE_RZ] = {"r", "z", "theta"},
        [PLOTFILE_SPHERICAL] = {"r", "theta", "phi"},
    };
    return names[mesh->coordinates][axis];
}

int mesh_axis(const struct plotfile_mesh *mesh, const char *name, struct error *err)
{
    static const struct plotfile_mesh cartesian;
    for (int pass = 0; pass < 2; pass++)
        for (int axis = 0; axis < mesh->dim; axis++)
            if (strcasecmp(name, mesh_axis_name(pass ? &cartesian : mesh, axis)) == 0)
                return axis;
    return error_set(err, "it is %dD, and has no axis '%s'", mesh->dim, name);
}

int64_t level_cells(const struct plotfile_level *level)
{
    int64_t cells = 0;
    for (size_t box = 0; box < level->box_count; box++)
        cells += box_cells(&level->boxes[box]);
    return cells;
}

bool level_is_nodal(const struct plotfile_level *level)
{
    return level->nodal[0] || level->nodal[1] || level->nodal[2];
}

static bool is_sound(const struct plotfile_box *box, int dim)
{
    for (int axis = 0; axis < 3; axis++) {
        int32_t limit = axis < dim ? BOX_INDEX_LIMIT : 0;
        if (box->lo[axis] > box->hi[axis] || box->lo[axis] < -limit || box->hi[axis] > limit)
            return false;
    }
    return true;
}

static int check_geometry(const struct plotfile_mesh *mesh, int level, struct error *err)
{
    const struct plotfile_level *grid = &mesh->levels[level];
    if (!is_sound(&grid->domain, mesh->dim))
        return error_set(err, "the domain is empty or too large");
    for (int axis = 0; axis < mesh->dim; axis++) {
        int64_t length = box_length(&grid->domain, axis);
        if (!(grid->dx[axis] > 0) || !isfinite(mesh->prob_lo[axis] + grid->dx[axis] * length))
            return error_set(err, "the cell size is %g along %s", grid->dx[axis],
                             mesh_axis_name(mesh, axis));
        if (level > 0 && length % box_length(&grid[-1].domain, axis))
            return error_set(err, "the domain is not a whole multiple of level %d's along %s",
                             level - 1, mesh_axis_name(mesh, axis));
    }
    return 0;
}

static int check_boxes(const struct plotfile_mesh *mesh, int level, struct error *err)
{
    const struct plotfile_level *grid = &mesh->levels[level];
    struct plotfile_box domain = grid->domain;
    for (int axis = 0; axis < 3; axis++)
        domain.hi[axis] += grid->nodal[axis];
    double values = 0;
    for (size_t i = 0; i < grid->box_count; i++) {
        const struct plotfile_box *box = &grid->boxes[i];
        if (!is_sound(box, mesh->dim) || !box_contains(&domain, box))
            return error_set(err, "box %zu, %s, is not inside the domain %s", i,
                             box_text(box, grid->nodal, mesh->dim).text,
                             box_text(&domain, grid->nodal, mesh->dim).text);
        values += box_size(box) * (mesh->variable_count + 1);
    }
    return values > 0x1p54 ? error_set(err, "its boxes hold %g values, too many", values) : 0;
}

int mesh_check(const struct plotfile_mesh *mesh, struct error *err)
{
    if (mesh->dim < 1 || mesh->dim > 3)
        return error_set(err, "the dimension is %d", mesh->dim);
    if (mesh->level_count < 1)
        return error_set(err, "there is no level");
    if ((unsigned)mesh->coordinates > PLOTFILE_SPHERICAL)
        return error_set(err, "the coordinate system is %d", (int)mesh->coordinates);
    for (int level = 0; level < mesh->level_count; level++)
        if (check_geometry(mesh, level, err) < 0 || check_boxes(mesh, level, err) < 0)
            return error_prefix(err, "level %d", level);
    return 0;
}

void mesh_free(struct plotfile_mesh *mesh)
{
    for (int variable = 0; variable < mesh->variable_count; variable++)
        free(mesh->variables[variable]);
    for (int level = 0; level < mesh->level_count; level++)
        free(mesh->levels[level].boxes);
    free(mesh->variables);
    free(mesh->levels);
    *mesh = (struct plotfile_mesh){0};
}
