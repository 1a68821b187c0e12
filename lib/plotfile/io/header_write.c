/* header_write.c: Header and Cell_H, in the one form that every reader takes: version 1, no ghost
 * cells, finite minima and maxima, and AMReX's own line structure. */
#include "common/error.h"
#include "common/file.h"
#include "plotfile/io/box.h"
#include "plotfile/io/decimal.h"
#include "plotfile/io/draft.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

static void put_reals(FILE *out, const double *reals, int count)
{
    for (int i = 0; i < count; i++)
        fprintf(out, "%s ", decimal_general(reals[i]).text);
    putc('\n', out);
}

static void put_extents(FILE *out, const struct plotfile_mesh *mesh, int level, double time)
{
    const struct plotfile_level *grid = &mesh->levels[level];
    fprintf(out, "%d %zu %s\n%" PRId64 "\n", level, grid->box_count, decimal_general(time).text,
            grid->step);
    for (size_t i = 0; i < grid->box_count; i++)
        for (int axis = 0; axis < mesh->dim; axis++) {
            const struct plotfile_box *box = &grid->boxes[i];
            int64_t end = box->hi[axis] + 1 - grid->nodal[axis];
            fprintf(out, "%s %s\n",
                    decimal_general(mesh_face(mesh, level, axis, box->lo[axis])).text,
                    decimal_general(mesh_face(mesh, level, axis, end)).text);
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
    fprintf(out, "%d\n%s\n%d\n", mesh->dim, decimal_general(time).text, mesh->level_count - 1);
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

/* False if RANGES cannot be read. */
static bool put_table(FILE *out, const struct plotfile_draft *draft, size_t box_count, FILE *ranges,
                      bool maxima)
{
    int variable_count = draft->mesh->variable_count;
    fprintf(out, "\n%zu,%d\n", box_count, variable_count);
    for (size_t box = 0; box < box_count; box++) {
        for (int variable = 0; variable < variable_count; variable++) {
            struct plotfile_range range;
            if (fread_unlocked(&range, sizeof range, 1, ranges) != 1)
                return false;
            double value = maxima ? range.max : range.min;
            if (!isfinite(value))
                value = 0;
            if (draft->storage.float32)
                value = (float)fmax(fmin(value, FLT_MAX), -FLT_MAX);
            fputs_unlocked(decimal_scientific(value).text, out);
            putc_unlocked(',', out);
        }
        putc_unlocked('\n', out);
    }
    return true;
}

static bool put_level_header(FILE *out, const struct plotfile_draft *draft, int level, FILE *ranges)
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
    off_t start = ftello(ranges);
    bool read = put_table(out, draft, grid->box_count, ranges, false) &&
                fseeko(ranges, start, SEEK_SET) == 0 &&
                put_table(out, draft, grid->box_count, ranges, true);
    putc('\n', out);
    return read;
}

int draft_write_headers(const struct plotfile_draft *draft, FILE *ranges, struct error *err)
{
    struct output output;
    for (int level = 0; level < draft->mesh->level_count; level++) {
        if (draft_open_output(draft, &output, err, "Level_%d/Cell_H", level) < 0)
            return -1;
        if (!put_level_header(output.stream, draft, level, ranges)) {
            error_system(err, "writing %s", output.path);
            output_discard(&output);
            return -1;
        }
        if (output_commit(&output, err) < 0)
            return -1;
    }
    if (draft_open_output(draft, &output, err, "Header") < 0)
        return -1;
    put_header(output.stream, draft->mesh);
    return output_commit(&output, err);
}
