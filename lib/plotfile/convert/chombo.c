/* chombo.c: HDF5 in the Chombo layout, with scalar attributes, which is what the most readers open.
 * More attributes, named as AMReX names them, keep what that layout has no place for. */
#include "common/memory.h"
#include "plotfile/convert/chombo_particles.h"

#include <stdlib.h>

struct layout {
    int32_t shifts[MOST_LEVELS][3]; /* added to the indices */
    double origin[3];               /* of index 0, after that */
};

static bool nearly(double a, double b, double scale)
{
    return fabs(a - b) <= 1e-9 * scale;
}

static bool has_cubic_cells(const struct plotfile_mesh *mesh)
{
    for (int level = 0; level < mesh->level_count; level++)
        for (int axis = 1; axis < mesh->dim; axis++) {
            const double *dx = mesh->levels[level].dx;
            if (!nearly(dx[axis], dx[0], dx[0]))
                return false;
        }
    return true;
}

/* yt puts a cell at index * dx, so where prob_lo is a whole number of cells, the indices are
 * shifted to say so. Returns whether it is. */
static bool place_axis(struct layout *layout, const struct plotfile_mesh *mesh, int axis)
{
    const struct plotfile_level *base = &mesh->levels[0];
    double cells = mesh->prob_lo[axis] / base->dx[axis];
    double length = (double)box_length(&base->domain, axis);
    double refinement =
        (double)box_length(&mesh->levels[mesh->level_count - 1].domain, axis) / length;
    bool whole = nearly(cells, round(cells), 1 + fabs(cells) / 1000) &&
                 (fabs(cells) + length) * refinement < BOX_INDEX_LIMIT;
    double first = whole ? round(cells) : 0;
    layout->origin[axis] = whole ? 0 : mesh->prob_lo[axis];
    for (int level = 0; level < mesh->level_count; level++) {
        const struct plotfile_box *domain = &mesh->levels[level].domain;
        layout->shifts[level][axis] =
            (int32_t)(first * ((double)box_length(domain, axis) / length)) - domain->lo[axis];
    }
    return whole;
}

static void remark_on_ratios(struct conversion *conversion)
{
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    for (int level = 0; level + 1 < mesh->level_count; level++)
        for (int axis = 0; axis < mesh->dim; axis++)
            if (plotfile_ratio(mesh, level, axis) != plotfile_ratio(mesh, 0, 0))
                conversion_remark(
                    conversion,
                    "the file keeps the mixed refinement ratios, but yt and ParaView assume a "
                    "single ratio; to avoid that, write .npy or use --max-level");
}

static bool has_thin_box(const struct plotfile_mesh *mesh)
{
    for (int level = 0; level < mesh->level_count; level++)
        for (size_t box = 0; box < mesh->levels[level].box_count; box++)
            for (int axis = 0; axis < mesh->dim; axis++)
                if (box_length(&mesh->levels[level].boxes[box], axis) == 1)
                    return true;
    return false;
}

static struct layout place_mesh(struct conversion *conversion)
{
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    struct layout layout = {0};
    bool whole = true;
    for (int axis = 0; axis < mesh->dim; axis++)
        whole &= place_axis(&layout, mesh, axis);
    if (!has_cubic_cells(mesh))
        conversion_remark(conversion,
                          "the file keeps the cell sizes, but yt will show the cells as cubes");
    if (!whole)
        conversion_remark(conversion,
                          "the file keeps the origin, but yt will show the data elsewhere, "
                          "as prob_lo is not a whole number of cells");
    if (mesh->coordinates != PLOTFILE_CARTESIAN)
        conversion_remark(conversion,
                          "the file keeps the coordinate system, but other readers will "
                          "take it as Cartesian");
    if (level_is_nodal(&mesh->levels[0]))
        conversion_remark(
            conversion,
            "the file keeps the index type, but other readers will show nodes as cells");
    if (mesh->level_count > 10)
        conversion_remark(conversion,
                          "yt puts the levels in the wrong order if there are more than 10");
    if (mesh->dim == 1 || has_thin_box(mesh))
        conversion_remark(conversion, "ParaView's Chombo reader %s; to avoid that, write .vtkhdf",
                          mesh->dim == 1 ? "cannot read 1D data"
                                         : "stretches boxes that are one cell thick");
    remark_on_ratios(conversion);
    return layout;
}

static struct plotfile_box shifted(struct plotfile_box box, const int32_t shift[3])
{
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] += shift[axis];
        box.hi[axis] += shift[axis];
    }
    return box;
}

static void put_boxes(const struct hdf5 *h5, hdf5_id group, const struct plotfile_level *grid,
                      const int32_t shift[3], int variable_count)
{
    int64_t count = (int64_t)grid->box_count;
    struct plotfile_box *boxes = xcalloc(count, sizeof *boxes);
    for (int64_t box = 0; box < count; box++)
        boxes[box] = shifted(grid->boxes[box], shift);
    h5->table(group, "boxes", HDF5_BOX, count, 0, boxes);
    free(boxes);

    int64_t *offsets = xcalloc(count + 1, sizeof *offsets);
    for (int64_t box = 0; box < count; box++)
        offsets[box + 1] = offsets[box] + box_cells(&grid->boxes[box]) * variable_count;
    h5->table(group, "data:offsets=0", HDF5_INT64, count + 1, 0, offsets);
    free(offsets);

    if (!level_is_nodal(grid))
        return;
    int32_t(*types)[3] = xcalloc(count, sizeof *types);
    for (int64_t box = 0; box < count; box++)
        memcpy(types[box], grid->nodal, sizeof *types);
    h5->table(group, "boxcenter", HDF5_CELL, count, 0, types);
    free(types);
}

static hdf5_id put_level(const struct hdf5 *h5, hdf5_id root, const struct plotfile_mesh *mesh,
                         int level, const int32_t shift[3])
{
    const struct plotfile_level *grid = &mesh->levels[level];
    hdf5_id group = h5->group(root, hdf5_numbered("level_", level).text);
    struct plotfile_box domain = shifted(grid->domain, shift);
    /* yt takes its one ratio from level 0, and wants it above 1. */
    int32_t ratio = mesh->level_count > 1 ? plotfile_ratio(mesh, level, 0) : 2;
    h5->put(group, "dx", HDF5_FLOAT64, grid->dx, 0);
    h5->put(group, "vec_dx", HDF5_POINT, grid->dx, 0);
    h5->put(group, "ref_ratio", HDF5_INT32, &ratio, 0);
    h5->put(group, "prob_domain", HDF5_BOX, &domain, 0);
    h5->put(group, "time", HDF5_FLOAT64, &mesh->time, 0);
    h5->put(group, "steps", HDF5_INT64, &grid->step, 0);
    h5->put(group, "prob_lo", HDF5_FLOAT64, mesh->prob_lo, mesh->dim);
    h5->put(group, "prob_hi", HDF5_FLOAT64, mesh->prob_hi, mesh->dim);
    h5->put(group, "index_shift", HDF5_INT32, shift, mesh->dim);

    /* Without these, yt cannot read 2D data. */
    hdf5_id about = h5->group(group, "data_attributes");
    h5->put(about, "comps", HDF5_INT32, &mesh->variable_count, 0);
    h5->put(about, "outputGhost", HDF5_WIDTHS, (int32_t[3]){0}, 0);
    h5->put(about, "ghost", HDF5_WIDTHS, (int32_t[3]){0}, 0);
    put_boxes(h5, group, grid, shift, mesh->variable_count);
    return group;
}

static void put_root(struct conversion *conversion, const struct hdf5 *h5, hdf5_id root,
                     const struct layout *layout)
{
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    int32_t version = 1, coordinates = mesh->coordinates, step = (int32_t)mesh->levels[0].step;
    h5->put(h5->group(root, "Chombo_global"), "SpaceDim", HDF5_INT32, &mesh->dim, 0);
    h5->put(root, "rankwise_version", HDF5_INT32, &version, 0);
    h5->put(root, "num_levels", HDF5_INT32, &mesh->level_count, 0);
    h5->put(root, "num_components", HDF5_INT32, &mesh->variable_count, 0);
    h5->put(root, "iteration", HDF5_INT32, &step, 0);
    h5->put(root, "time", HDF5_FLOAT64, &mesh->time, 0);
    h5->put(root, "coordinate_system", HDF5_INT32, &coordinates, 0);
    h5->put(root, "prob_lo", HDF5_POINT, layout->origin, 0);
    for (int variable = 0; variable < mesh->variable_count; variable++) {
        const char *name = mesh->variables[variable];
        h5->put_text(root, hdf5_numbered("component_", variable).text, name);
        while (*name && !(*name & 0x80))
            name++;
        if (*name)
            conversion_remark(conversion,
                              "yt cannot open a file with the name '%s', which is not ASCII",
                              mesh->variables[variable]);
    }
}

int conversion_write_chombo(struct conversion *conversion, struct error *err)
{
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    struct layout layout = place_mesh(conversion);
    struct particle_table *particles = particle_table_plan(conversion, err);
    const struct hdf5 *h5 = particles ? hdf5_enter(conversion->output, err) : NULL;
    if (!h5) {
        particle_table_free(particles);
        return -1;
    }
    struct flat flats[MOST_LEVELS];
    hdf5_id root = h5->retain(h5->create(conversion->draft)), groups[MOST_LEVELS];
    h5->set_dim(mesh->dim);
    put_root(conversion, h5, root, &layout);
    for (int level = 0; level < mesh->level_count; level++) {
        groups[level] = put_level(h5, root, mesh, level, layout.shifts[level]);
        flats[level] = flat_reserve(conversion, h5, groups[level], "data:datatype=0", level, 0,
                                    mesh->variable_count);
    }
    particle_table_describe(particles, h5, root, groups);
    int status = hdf5_leave(conversion->output, err);
    if (status == 0)
        status = particle_table_fill(particles, err);
    particle_table_free(particles);
    return flat_finish(conversion, root, flats, mesh->level_count, status, err);
}
