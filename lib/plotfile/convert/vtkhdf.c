/* vtkhdf.c: VTK's own HDF5 format, as an OverlappingAMR. */
#include "common/error.h"
#include "common/memory.h"
#include "plotfile/convert/target.h"

#include <jansson.h>
#include <stdlib.h>

/* A variable is a dataset, whose name must be its own and have no slash. A name that is fit belongs
 * to the first variable that has it. */
static struct words dataset_names(struct conversion *conversion)
{
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    struct words names = {0};
    json_t *owners = json_object();
    for (int variable = mesh->variable_count - 1; variable >= 0; variable--)
        json_object_set_new_nocheck(owners, mesh->variables[variable], json_integer(variable));
    json_object_set_new(owners, "", json_integer(-1));
    json_object_set_new(owners, ".", json_integer(-1));
    for (int variable = 0; variable < mesh->variable_count; variable++) {
        char *name = xstrdup(mesh->variables[variable]);
        for (char *slash; (slash = strchr(name, '/'));)
            *slash = '_';
        for (json_t *owner;
             (owner = json_object_get(owners, name)) && json_integer_value(owner) != variable;) {
            char *longer = xasprintf("%s_%d", name, variable);
            free(name);
            name = longer;
        }
        json_object_set_new_nocheck(owners, name, json_integer(variable));
        if (strcmp(name, mesh->variables[variable]) != 0)
            conversion_remark(conversion, "in VTKHDF, '%s' becomes '%s'", mesh->variables[variable],
                              name);
        words_add(&names, "%s", name);
        free(name);
    }
    json_decref(owners);
    return names;
}

static void remark_on_losses(struct conversion *conversion)
{
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    conversion_drop_particles(conversion, "VTKHDF");
    if (mesh->coordinates != PLOTFILE_CARTESIAN)
        conversion_remark(conversion,
                          "VTKHDF has no coordinate system, so the mesh will look Cartesian");
    for (int level = 0; level + 1 < mesh->level_count; level++)
        for (int axis = 1; axis < mesh->dim; axis++)
            if (plotfile_ratio(mesh, level, axis) != plotfile_ratio(mesh, level, 0))
                conversion_remark(conversion,
                                  "VTK's readers can crash on refinement ratios that differ "
                                  "between axes; to avoid that, write .npy or use --max-level 0");
}

/* An axis that the mesh lacks is one cell thick on every level. */
static hdf5_id put_level(const struct hdf5 *h5, hdf5_id top, const struct plotfile_mesh *mesh,
                         int level)
{
    const struct plotfile_level *grid = &mesh->levels[level];
    hdf5_id group = h5->group(top, hdf5_numbered("Level", level).text);
    double spacing[3];
    for (int axis = 0; axis < 3; axis++)
        spacing[axis] = grid->dx[axis < mesh->dim ? axis : 0];
    h5->put(group, "Spacing", HDF5_FLOAT64, spacing, 3);

    int32_t(*corners)[3][2] = xcalloc(grid->box_count, sizeof *corners);
    for (size_t box = 0; box < grid->box_count; box++)
        for (int axis = 0; axis < 3; axis++) {
            corners[box][axis][0] = grid->boxes[box].lo[axis] - grid->domain.lo[axis];
            corners[box][axis][1] =
                grid->boxes[box].hi[axis] - grid->domain.lo[axis] - grid->nodal[axis];
        }
    h5->table(group, "AMRBox", HDF5_INT32, (int64_t)grid->box_count, 6, corners);
    free(corners);

    h5->group(group, "FieldData");
    hdf5_id cells = h5->group(group, "CellData"), points = h5->group(group, "PointData");
    return level_is_nodal(grid) ? points : cells;
}

int conversion_write_vtkhdf(struct conversion *conversion, struct error *err)
{
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    for (int level = 0; level < mesh->level_count; level++) {
        const int32_t *nodal = mesh->levels[level].nodal;
        if ((nodal[0] + nodal[1] + nodal[2]) % 3)
            return error_set(err,
                             "%s: VTKHDF holds cells, or the nodes of a 3D mesh, and these data "
                             "are neither; write .npy instead",
                             conversion->file->path);
    }
    remark_on_losses(conversion);
    const struct hdf5 *h5 = hdf5_enter(conversion->output, err);
    if (!h5)
        return -1;
    hdf5_id root = h5->retain(h5->create(conversion->draft)), top = h5->group(root, "VTKHDF");
    h5->put(top, "Version", HDF5_INT64, (int64_t[]){1, 0}, 2);
    h5->put_text(top, "Type", "OverlappingAMR");
    h5->put(top, "Origin", HDF5_FLOAT64, mesh->prob_lo, 3);
    h5->put(top, "Time", HDF5_FLOAT64, &mesh->time, 0);
    h5->put(top, "Step", HDF5_INT64, &mesh->levels[0].step, 0);

    struct words names = dataset_names(conversion);
    struct flat *flats = NULL;
    size_t count = 0;
    for (int level = 0; level < mesh->level_count; level++) {
        hdf5_id group = put_level(h5, top, mesh, level);
        for (int variable = 0; variable < mesh->variable_count; variable++)
            *APPEND(flats, count) =
                flat_reserve(conversion, h5, group, names.items[variable], level, variable, 1);
    }
    int status =
        flat_finish(conversion, root, flats, count, hdf5_leave(conversion->output, err), err);
    words_clear(&names);
    free(flats);
    return status;
}
