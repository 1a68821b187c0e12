/* header_write.c: Header and Cell_H, in the one form that every reader takes: version 1, no ghost
 * cells, finite minima and maxima, and AMReX's own line structure. */
#include "base/file.h"
#include "base/memory.h"
#include "plotfile/box.h"
#include "plotfile/draft.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void put_reals(FILE *out, const double *reals, int count)
{
    for (int i = 0; i < count; i++)
        fprintf(out, "%.17g ", reals[i]);
    putc('\n', out);
}

static void put_extents(FILE *out, const struct plotfile_mesh *mesh, int level, double time)
{
    const struct plotfile_level *grid = &mesh->levels[level];
    fprintf(out, "%d %zu %.17g\n%" PRId64 "\n", level, grid->box_count, time, grid->step);
    for (size_t i = 0; i < grid->box_count; i++)
        for (int axis = 0; axis < mesh->dim; axis++) {
            const struct plotfile_box *box = &grid->boxes[i];
            fprintf(out, "%.17g %.17g\n", mesh_face(mesh, level, axis, box->lo[axis]),
                    mesh_face(mesh, level, axis, box->hi[axis] + 1 - grid->nodal[axis]));
        }
    fprintf(out, "Level_%d/Cell\n", level);
}

static void put_header(FILE *out, const struct plotfile_mesh *mesh)
{
    static const int32_t cell_centred[3];
    double time = isnan(mesh->time) ? 0 : mesh->time;
    fprintf(out, "HyperCLaw-V1.1\n%d\n", mesh->variable_count);
    for (int variable = 0; variable < mesh->variable_count; variable++)
        fprintf(out, "%s\n", mesh->variables[variable]);
    fprintf(out, "%d\n%.17g\n%d\n", mesh->dim, time, mesh->level_count - 1);
    put_reals(out, mesh->prob_lo, mesh->dim);
    put_reals(out, mesh->prob_hi, mesh->dim);
    for (int level = 0; level + 1 < mesh->level_count; level++)
        fprintf(out, "%d ", plotfile_ratio(mesh, level, 0));
    putc('\n', out);
    for (int level = 0; level < mesh->level_count; level++)
        fprintf(out, "%s ", box_text(&mesh->levels[level].domain, cell_centred, mesh->dim).text);
    putc('\n', out);
    for (int level = 0; level < mesh->level_count; level++)
        fprintf(out, "%" PRId64 " ", mesh->levels[level].step);
    putc('\n', out);
    for (int level = 0; level < mesh->level_count; level++)
        put_reals(out, mesh->levels[level].dx, mesh->dim);
    fprintf(out, "%d\n0\n", (int)mesh->coordinates);
    for (int level = 0; level < mesh->level_count; level++)
        put_extents(out, mesh, level, time);
}

static void put_table(FILE *out, const struct plotfile_draft *draft, size_t box_count,
                      const struct plotfile_range *range, bool maxima)
{
    int variable_count = draft->mesh->variable_count;
    fprintf(out, "\n%zu,%d\n", box_count, variable_count);
    for (size_t box = 0; box < box_count; box++) {
        for (int variable = 0; variable < variable_count; variable++, range++) {
            double value = maxima ? range->max : range->min;
            if (!isfinite(value))
                value = 0;
            if (draft->storage.float32)
                value = (float)fmax(fmin(value, FLT_MAX), -FLT_MAX);
            fprintf(out, "%.17e,", value);
        }
        putc('\n', out);
    }
}

static void put_level_header(FILE *out, const struct plotfile_draft *draft, int level,
                             const struct plotfile_range *ranges)
{
    const struct plotfile_mesh *mesh = draft->mesh;
    const struct plotfile_level *grid = &mesh->levels[level];
    const struct record *records = draft->records[level];
    fprintf(out, "1\n1\n%d\n0\n(%zu 0\n", mesh->variable_count, grid->box_count);
    for (size_t box = 0; box < grid->box_count; box++)
        fprintf(out, "%s\n", box_text(&grid->boxes[box], grid->nodal, mesh->dim).text);
    fprintf(out, ")\n%zu\n", grid->box_count);
    for (size_t box = 0; box < grid->box_count; box++)
        fprintf(out, "FabOnDisk: Cell_D_%05d %" PRId64 "\n", records[box].file,
                records[box].offset);
    put_table(out, draft, grid->box_count, ranges, false);
    put_table(out, draft, grid->box_count, ranges, true);
    putc('\n', out);
}

int draft_write_headers(const struct plotfile_draft *draft, const struct plotfile_range *ranges,
                        struct error *err)
{
    const struct plotfile_mesh *mesh = draft->mesh;
    struct output output;
    for (int level = 0; level < mesh->level_count; level++) {
        char *path = xasprintf("%s/Level_%d/Cell_H", draft->folder, level);
        int status = output_open(&output, path, err);
        free(path);
        if (status < 0)
            return -1;
        put_level_header(output.stream, draft, level, ranges);
        if (output_commit(&output, err) < 0)
            return -1;
        ranges += mesh->levels[level].box_count * mesh->variable_count;
    }
    char *path = xasprintf("%s/Header", draft->folder);
    int status = output_open(&output, path, err);
    free(path);
    if (status < 0)
        return -1;
    put_header(output.stream, mesh);
    return output_commit(&output, err);
}
