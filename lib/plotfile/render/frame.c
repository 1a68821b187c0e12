#include "plotfile/render/frame.h"

#include "common/error.h"
#include "common/json.h"
#include "common/memory.h"
#include "common/sort.h"
#include "plotfile/io/index.h"

#include <stdlib.h>

/* Give FILE the variables of the first frame, in their order. */
static int follow_first(struct plotfile *file, const struct plotfile *first, struct error *err)
{
    const struct plotfile_mesh *mesh = &file->mesh, *due = &first->mesh;
    bool alike = mesh->variable_count == due->variable_count;
    for (int variable = 0; alike && variable < due->variable_count; variable++)
        alike = strcmp(mesh->variables[variable], due->variables[variable]) == 0;
    struct selection selection = {.variables = due->variables,
                                  .variable_count = due->variable_count};
    if (!alike && !file->variable_slots && source_narrow(file, &selection, err) < 0)
        return -1;
    if (mesh->dim != due->dim || mesh->variable_count != due->variable_count)
        return error_set(err, "%s has another dimension or other variables than %s", file->path,
                         first->path);
    return 0;
}

int frame_open(struct frame *frame, const char *path, const struct render_options *options,
               const struct plotfile *first, double search_bytes, struct error *err)
{
    struct render_options cropped = *options;
    cropped.selection.region.axis_count = 0;
    *frame = (struct frame){0};
    frame->file = whole_open_part(&frame->whole, path, &options->selection, search_bytes, err);
    if (!frame->file || slice_aim(&frame->start, frame->file, &cropped, err) < 0)
        return -1;
    return first ? follow_first(frame->file, first, err) : 0;
}

static void forget_cut(struct frame *frame)
{
    free(frame->patches);
    frame->patches = NULL;
    frame->patch_count = 0;
    for (int axis = 0; axis < 3; axis++) {
        free(frame->planes[axis]);
        frame->planes[axis] = NULL;
        frame->plane_counts[axis] = 0;
    }
}

void frame_close(struct frame *frame)
{
    forget_cut(frame);
    nonfinite_free(&frame->whole.nonfinite);
    plotfile_close(frame->file);
    *frame = (struct frame){0};
}

/* The planes that there are, on the finest level. Nodes have one more than cells. */
static struct plotfile_box all_planes(const struct plotfile_mesh *mesh)
{
    const struct plotfile_level *finest = &mesh->levels[mesh->level_count - 1];
    struct plotfile_box planes = mesh_extent(mesh);
    for (int axis = 0; axis < 3; axis++)
        planes.hi[axis] += finest->nodal[axis] && planes.hi[axis] == finest->domain.hi[axis];
    return planes;
}

/* Evenly spread, with the one nearest to where the viewer starts moved there. */
static void spread_planes(struct frame *frame, const struct plotfile_box *all, int normal,
                          int count)
{
    int64_t length = box_length(all, normal);
    int32_t start = normal == frame->start.normal ? frame->start.plane
                                                  : all->lo[normal] + (int32_t)(length / 2);
    count = count < length ? count : (int)length;
    for (int i = 0; i < count; i++) {
        int64_t lo = all->lo[normal] + length * i / count,
                end = all->lo[normal] + length * (i + 1) / count;
        *APPEND(frame->planes[normal], frame->plane_counts[normal]) =
            start >= lo && start < end ? start : (int32_t)((lo + end - 1) >> 1);
    }
}

static int compare_planes(const void *a, const void *b)
{
    return SMALLER_FIRST(*(const int32_t *)a, *(const int32_t *)b);
}

static void add_bad_planes(struct frame *frame, int most)
{
    const struct plotfile_mesh *mesh = &frame->file->mesh;
    int normal = frame->start.normal;
    size_t *count = &frame->plane_counts[normal], limit = *count + most;
    for (size_t i = 0; i < frame->nonfinite->count && *count < limit; i++) {
        const struct bad_variable *bad = &frame->nonfinite->variables[i];
        struct plotfile_box cell;
        memcpy(cell.lo, bad->cell, sizeof cell.lo);
        memcpy(cell.hi, bad->cell, sizeof cell.hi);
        cell = mesh_rescale(mesh, &cell, bad->level, mesh->level_count - 1);
        bool held = false;
        for (size_t j = 0; j < *count; j++)
            held |= frame->planes[normal][j] >= cell.lo[normal] &&
                    frame->planes[normal][j] <= cell.hi[normal];
        if (!held)
            *APPEND(frame->planes[normal], *count) = cell.lo[normal];
    }
    qsort(frame->planes[normal], *count, sizeof(int32_t), compare_planes);
}

/* Planes of the finest level that lie close share their cut of a coarser one. */
static void add_cuts(struct frame *frame, int level, int normal)
{
    struct plotfile_box last = {0};
    for (size_t i = 0; i < frame->plane_counts[normal]; i++) {
        struct plotfile_box cut =
            slice_cells(&frame->file->mesh, level, normal, frame->planes[normal][i]);
        if (i && box_equal(&cut, &last))
            continue;
        last = cut;
        for (struct box_search search = box_search(source_index(frame->file, level), &cut);
             box_search_next(&search);)
            *APPEND(frame->patches, frame->patch_count) =
                (struct patch){search.box, level, normal, search.shared};
    }
}

/* In base64, and with a generous guess at the text that describes them. */
static double page_bytes(const struct frame *frame, double patches, double cells)
{
    enum { FRAME_TEXT = 768, LEVEL_TEXT = 256, VARIABLE_TEXT = 144, BAD_TEXT = 128 };
    const struct plotfile_mesh *mesh = &frame->file->mesh;
    double words = patches * PATCH_WORDS + 2 * cells * mesh->variable_count;
    return words * 4 * 4 / 3 + FRAME_TEXT + LEVEL_TEXT * mesh->level_count +
           VARIABLE_TEXT * mesh->variable_count + BAD_TEXT * (double)frame->nonfinite->count;
}

static double cut_slices(struct frame *frame, int slices)
{
    struct plotfile_box all = all_planes(&frame->file->mesh);
    for (int normal = 0; normal < 3; normal++)
        spread_planes(frame, &all, normal, slices);
    add_bad_planes(frame, slices + 2);
    for (int level = 0; level < frame->file->mesh.level_count; level++)
        for (int normal = 0; normal < 3; normal++)
            add_cuts(frame, level, normal);
    double cells = 0;
    for (size_t i = 0; i < frame->patch_count; i++)
        cells += box_size(&frame->patches[i].part);
    return page_bytes(frame, (double)frame->patch_count, cells);
}

double frame_uncut_bytes(const struct frame *frame)
{
    const struct plotfile_mesh *mesh = &frame->file->mesh;
    double boxes = 0, cells = 0;
    for (int level = 0; level < mesh->level_count; level++) {
        boxes += (double)mesh->levels[level].box_count;
        cells += (double)level_cells(&mesh->levels[level]);
    }
    return page_bytes(frame, boxes, cells);
}

double frame_cut(struct frame *frame, int slices)
{
    const struct plotfile_mesh *mesh = &frame->file->mesh;
    forget_cut(frame);
    double all = frame_uncut_bytes(frame);
    double sliced = slices && mesh->dim == 3 ? cut_slices(frame, slices) : all;
    if (sliced < all)
        return sliced;
    forget_cut(frame);
    for (int level = 0; level < mesh->level_count; level++)
        for (size_t box = 0; box < mesh->levels[level].box_count; box++)
            *APPEND(frame->patches, frame->patch_count) =
                (struct patch){box, level, -1, mesh->levels[level].boxes[box]};
    return all;
}

/* A region is renumbered from 0 when it is cut out, and "shift" gives the plotfile's own index. */
static json_t *describe_levels(const struct plotfile *file)
{
    json_t *levels = json_array();
    for (int level = 0; level < file->mesh.level_count; level++) {
        const struct plotfile_level *grid = &file->mesh.levels[level];
        json_array_append_new(
            levels, json_pack("{so so so so so}", "lo", json_integers(grid->domain.lo, 3), "hi",
                              json_integers(grid->domain.hi, 3), "dx", json_figures(grid->dx, 3),
                              "nodal", json_integers(grid->nodal, 3), "shift",
                              json_integers(file->stores[level].shift, 3)));
    }
    return levels;
}

static json_t *describe_planes(const struct frame *frame)
{
    json_t *planes = frame->planes[0] ? json_array() : json_null();
    for (int axis = 0; frame->planes[0] && axis < 3; axis++)
        json_array_append_new(planes,
                              json_integers(frame->planes[axis], (int)frame->plane_counts[axis]));
    return planes;
}

static json_t *describe_nonfinite(const struct nonfinite *found)
{
    json_t *list = json_array();
    for (size_t i = 0; i < found->count; i++) {
        const struct bad_variable *bad = &found->variables[i];
        json_array_append_new(list, json_pack("{si sI sI si so}", "variable", bad->variable, "nan",
                                              (json_int_t)bad->nan_count, "inf",
                                              (json_int_t)bad->inf_count, "level", bad->level,
                                              "index", json_integers(bad->cell, 3)));
    }
    return list;
}

/* "spans" has the ends of all the data along each axis that a region cuts, and otherwise null. */
static json_t *describe_whole(const struct frame *frame)
{
    const struct whole *whole = &frame->whole;
    json_t *spans = json_array();
    for (int axis = 0; axis < frame->file->mesh.dim; axis++) {
        double ends[] = {whole->extent.lo[axis], whole->extent.hi[axis]};
        bool cut = whole_is_cut(whole, &frame->start.window, axis);
        json_array_append_new(spans, cut ? json_figures(ends, 2) : json_null());
    }
    return json_pack("{si si so}", "levels", whole->level_count, "variables", whole->variable_count,
                     "spans", spans);
}

json_t *frame_describe(const struct frame *frame)
{
    const struct plotfile *file = frame->file;
    const struct plotfile_mesh *mesh = &file->mesh;
    struct plotfile_box extent = mesh_extent(mesh), planes = all_planes(mesh);
    bool bare = source_is_bare(file);
    json_t *about = json_object();
    json_object_set_new(about, "name", json_text(basename(file->path)));
    json_object_set_new(about, "time", bare ? json_null() : json_figure(mesh->time));
    json_object_set_new(about, "step", bare ? json_null() : json_integer(mesh->levels[0].step));
    json_object_set_new(about, "origin", json_figures(mesh->prob_lo, 3));
    json_object_set_new(about, "lo", json_integers(extent.lo, 3));
    json_object_set_new(about, "hi", json_integers(extent.hi, 3));
    json_object_set_new(about, "lastPlanes", json_integers(planes.hi, 3));
    json_object_set_new(about, "levels", describe_levels(file));
    json_object_set_new(about, "start", json_integer(frame->start.plane));
    json_object_set_new(about, "planes", describe_planes(frame));
    json_object_set_new(about, "bad", describe_nonfinite(frame->nonfinite));
    json_object_set_new(about, "whole", describe_whole(frame));
    return about;
}
