#include "plotfile/render/whole.h"

#include "common/error.h"

/* A box costs as much time as this many bytes of values do. */
enum { BOX_BYTES = 1024 };

static double search_cost(const struct plotfile_mesh *mesh)
{
    double bytes = 0;
    for (int level = 0; level < mesh->level_count; level++)
        bytes += (double)level_cells(&mesh->levels[level]) * mesh->variable_count * sizeof(double) +
                 (double)mesh->levels[level].box_count * BOX_BYTES;
    return bytes;
}

struct plotfile *whole_open_part(struct whole *whole, const char *path,
                                 const struct selection *selection, double search_bytes,
                                 struct error *err)
{
    *whole = (struct whole){0};
    struct plotfile *file = plotfile_open(path, err);
    if (!file)
        return NULL;
    whole->level_count = file->mesh.level_count;
    whole->variable_count = file->mesh.variable_count;
    /* Damage in a part that is not shown is no reason to show nothing. */
    struct error ignored;
    whole->searched = search_cost(&file->mesh) <= search_bytes &&
                      nonfinite_find(&whole->nonfinite, file, &ignored) == 0;
    if (region_resolve(&whole->extent, file, err) == 0 && source_narrow(file, selection, err) == 0)
        return file;
    plotfile_close(file);
    return NULL;
}

bool whole_is_cut(const struct whole *whole, const struct region *part, int axis)
{
    double lo = whole->extent.lo[axis], hi = whole->extent.hi[axis], slack = 1e-10 * (hi - lo);
    return part->lo[axis] > lo + slack || part->hi[axis] < hi - slack;
}
