#include "plotfile/render/slice.h"

#include "common/error.h"
#include "common/memory.h"
#include "plotfile/io/index.h"
#include "plotfile/io/walk.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

int slice_aim(struct slice *slice, const struct plotfile *file,
              const struct render_options *options, struct error *err)
{
    const struct plotfile_mesh *mesh = &file->mesh;
    if (!mesh->variable_count)
        return error_set(err, "%s has no variables to draw", file->path);
    if (options->normal && mesh->dim < 3)
        return error_set(err, "%s is %dD, and only 3D data have slices", file->path, mesh->dim);
    int normal = slice->normal = options->normal ? mesh_axis(mesh, options->normal, err) : 2;
    if (normal < 0)
        return error_prefix(err, "%s", file->path);
    slice->axes[0] = normal == 0;
    slice->axes[1] = normal == 2 ? 1 : 2;
    slice->window = options->selection.region;
    if (region_resolve(&slice->window, file, err) < 0)
        return -1;
    if (mesh->dim < 3)
        return 0;

    double lo = slice->window.lo[normal], hi = slice->window.hi[normal], slack = 1e-9 * (hi - lo);
    double position = isnan(options->position) ? lo / 2 + hi / 2 : options->position;
    if (position < lo - slack || position > hi + slack)
        return error_set(err, "%s: %s = %.15g is outside the data, which go from %.15g to %.15g",
                         file->path, mesh_axis_name(mesh, normal), position, lo, hi);
    const struct plotfile_level *finest = &mesh->levels[mesh->level_count - 1];
    slice->plane = mesh_index(mesh, mesh->level_count - 1, normal,
                              fmin(position, hi - fmin(finest->dx[normal] / 1000, hi - lo)));
    return 0;
}

int slice_open(struct slice *slice, const char *path, const struct render_options *options,
               double search_bytes, struct error *err)
{
    /* The region is only a window here, which may be finer than a cell of level 0. */
    struct selection selection = options->selection;
    selection.region.axis_count = 0;
    *slice = (struct slice){0};
    slice->file = whole_open_part(&slice->whole, path, &selection, search_bytes, err);
    if (slice->file && selection.variable_count && slice->file->mesh.variable_count > 1)
        return error_set(err, "a picture shows one variable; an .html viewer can have several");
    return slice->file ? slice_aim(slice, slice->file, options, err) : -1;
}

void slice_close(struct slice *slice)
{
    plotfile_close(slice->file);
    free(slice->edges[0]);
    free(slice->edges[1]);
    free(slice->values);
    free(slice->depths);
    free(slice->flaws);
    free(slice->spans);
    nonfinite_free(&slice->whole.nonfinite);
    *slice = (struct slice){0};
}

struct plotfile_box slice_cells(const struct plotfile_mesh *mesh, int level, int normal,
                                int32_t plane)
{
    int finest = mesh->level_count - 1;
    struct plotfile_box cells = mesh->levels[finest].domain;
    cells.lo[normal] = cells.hi[normal] = plane;
    cells = mesh_rescale(mesh, &cells, finest, level);
    for (int axis = 0; axis < 3; axis++)
        cells.hi[axis] += axis == normal ? 0 : mesh->levels[level].nodal[axis];
    return cells;
}

/* One level on its way into the samples. */
struct painting {
    struct slice *slice;
    int32_t *cells[2]; /* the index under each column, and under each row */
    _Atomic int64_t nan_count, inf_count;
    struct plotfile_range *spans[PARALLEL_MOST]; /* each worker's own */
};

/* The first of the samples along one side whose cell is INDEX or above. */
static int first_sample(const struct painting *painting, int side, int64_t index)
{
    int lo = 0, hi = painting->slice->counts[side];
    while (lo < hi) {
        int middle = (lo + hi) / 2;
        if (painting->cells[side][middle] < index)
            lo = middle + 1;
        else
            hi = middle;
    }
    return lo;
}

/* The sample in the middle of a cell, or one beside a cell that is too small to have any. */
static int sample_of(const struct painting *painting, int side, int64_t index)
{
    int first = first_sample(painting, side, index), count = painting->slice->counts[side];
    if (first == count || painting->cells[side][first] != index)
        return first - (first == count);
    return (first + first_sample(painting, side, index + 1)) / 2;
}

static void mark_flaws(const struct painting *painting, const struct piece *piece,
                       const plotfile_value *values)
{
    const struct slice *slice = painting->slice;
    int64_t length = box_length(&piece->part, slice->axes[0]);
    for (int64_t row = 0; row < box_cells(&piece->part) / length; row++, values += length) {
        int y = sample_of(painting, 1, piece->part.lo[slice->axes[1]] + row);
        for (int64_t i = 0; i < length; i++) {
            if (isfinite(values[i]))
                continue;
            int x = sample_of(painting, 0, piece->part.lo[slice->axes[0]] + i);
            uint8_t flaw = (uint8_t)(piece->level + 1) | (isnan(values[i]) ? 0 : FLAW_INF);
            __atomic_store_n(&slice->flaws[(size_t)y * slice->counts[0] + x], flaw,
                             __ATOMIC_RELAXED);
        }
    }
}

static struct plotfile_range *new_spans(const struct slice *slice)
{
    struct plotfile_range *spans = xcalloc(slice->counts[0], sizeof *spans);
    for (int x = 0; x < slice->counts[0]; x++)
        spans[x] = EMPTY_RANGE;
    return spans;
}

/* Which cells of a piece of 1D data lie under the next level; NULL if none do. */
static bool *find_covered(const struct plotfile *file, const struct piece *piece)
{
    int level = piece->level;
    bool *covered = NULL;
    if (level + 1 == file->mesh.level_count)
        return NULL;
    struct plotfile_box fine = mesh_rescale(&file->mesh, &piece->part, level, level + 1);
    for (struct box_search search = box_search(source_index(file, level + 1), &fine);
         box_search_next(&search);) {
        struct plotfile_box part = mesh_rescale(&file->mesh, &search.shared, level + 1, level);
        covered = covered ? covered : xcalloc(box_cells(&piece->part), sizeof *covered);
        memset(covered + (part.lo[0] - piece->part.lo[0]), true, box_cells(&part));
    }
    return covered;
}

/* Every cell of a curve counts, so that a spike shows even if no pixel's middle lies in it. A
 * sample takes the cells up to its own, and the last one takes the rest too. */
static void widen_spans(struct painting *painting, const struct piece *piece,
                        const plotfile_value *values)
{
    if (!painting->spans[piece->worker])
        painting->spans[piece->worker] = new_spans(painting->slice);
    bool *covered = find_covered(painting->slice->file, piece);
    int64_t lo = piece->part.lo[0], count = box_cells(&piece->part);
    int last = painting->slice->counts[0] - 1;
    for (int64_t i = 0, end; i < count; i = end) {
        int x = (int)fmin(first_sample(painting, 0, lo + i), last);
        end = x == last ? count
                        : (int64_t)fmin((double)(painting->cells[0][x] - lo + 1), (double)count);
        struct plotfile_range span =
            covered ? EMPTY_RANGE : kernel_tally(values + i, end - i).range;
        for (int64_t cell = i; covered && cell < end; cell++)
            if (!covered[cell] && isfinite(values[cell]))
                range_widen(&span, (struct plotfile_range){values[cell], values[cell]});
        range_widen(&painting->spans[piece->worker][x], span);
    }
    free(covered);
}

static int paint(void *context, const struct piece *piece, struct error *err)
{
    struct painting *painting = context;
    struct slice *slice = painting->slice;
    const struct plotfile_box *part = &piece->part;
    const plotfile_value *values = piece_read(piece, 0, err);
    if (!values)
        return -1;
    struct tally tally = kernel_tally(values, box_cells(part));
    if (tally.nan_count + tally.inf_count) {
        painting->nan_count += tally.nan_count;
        painting->inf_count += tally.inf_count;
        mark_flaws(painting, piece, values);
    }
    if (slice->spans)
        widen_spans(painting, piece, values);

    /* Neighbours share their nodes, so each sample is painted by one store that may be repeated. */
    int across = slice->axes[0], up = slice->axes[1];
    int left = first_sample(painting, 0, part->lo[across]);
    int right = first_sample(painting, 0, part->hi[across] + 1);
    int top = first_sample(painting, 1, part->hi[up] + 1);
    for (int y = first_sample(painting, 1, part->lo[up]); y < top; y++) {
        const plotfile_value *row =
            values + (painting->cells[1][y] - part->lo[up]) * box_length(part, across);
        size_t start = (size_t)y * slice->counts[0];
        for (int x = left; x < right; x++)
            slice->values[start + x] = row[painting->cells[0][x] - part->lo[across]];
        memset(slice->depths + start + left, piece->level + 1, right - left);
    }
    return 0;
}

static int32_t cell_under(const struct slice *slice, int level, int side, int pixel)
{
    int axis = slice->axes[side];
    double lo = slice->window.lo[axis], hi = slice->window.hi[axis];
    double position = lo + (pixel + 0.5) / (side ? slice->height : slice->width) * (hi - lo);
    return axis < slice->file->mesh.dim ? mesh_index(&slice->file->mesh, level, axis, position) : 0;
}

static void group_pixels(struct slice *slice, int side, int size)
{
    slice->edges[side] = xcalloc(size + 1, sizeof(int));
    for (int pixel = 0; pixel < size; pixel++) {
        bool differs = pixel == 0;
        for (int level = 0; level < slice->file->mesh.level_count && !differs; level++)
            differs =
                cell_under(slice, level, side, pixel) != cell_under(slice, level, side, pixel - 1);
        if (differs)
            slice->edges[side][slice->counts[side]++] = pixel;
    }
    slice->edges[side][slice->counts[side]] = size;
}

static int paint_level(struct painting *painting, int level, struct error *err)
{
    const struct slice *slice = painting->slice;
    const struct plotfile_mesh *mesh = &slice->file->mesh;
    struct plotfile_box region = slice_cells(mesh, level, slice->normal, slice->plane);
    for (int side = 0; side < 2 && side < mesh->dim; side++) {
        int axis = slice->axes[side];
        double lo = slice->window.lo[axis], hi = slice->window.hi[axis];
        double pixel = (hi - lo) / (side ? slice->height : slice->width);
        for (int i = 0; i < slice->counts[side]; i++)
            painting->cells[side][i] = cell_under(slice, level, side, slice->edges[side][i]);
        double hair = fmin(pixel, mesh->levels[level].dx[axis]) / 1000;
        region.lo[axis] = mesh_index(mesh, level, axis, lo + hair);
        region.hi[axis] = mesh_index(mesh, level, axis, hi - hair);
    }
    struct walk walk = {.file = slice->file,
                        .level = level,
                        .region = &region,
                        .variables_read = 1,
                        .visit = paint,
                        .context = painting};
    return walk_level(&walk, err);
}

int slice_sample(struct slice *slice, int width, int height, struct error *err)
{
    slice->width = width;
    slice->height = height;
    group_pixels(slice, 0, width);
    group_pixels(slice, 1, height);
    size_t samples = (size_t)slice->counts[0] * slice->counts[1];
    slice->values = xcalloc(samples, sizeof *slice->values);
    slice->depths = xcalloc(samples, 1);
    slice->flaws = xcalloc(samples, 1);
    slice->spans = slice->file->mesh.dim == 1 ? new_spans(slice) : NULL;
    struct painting painting = {
        .slice = slice,
        .cells = {xcalloc(width, sizeof(int32_t)), xcalloc(height, sizeof(int32_t))},
    };
    int status = 0;
    for (int level = 0; level < slice->file->mesh.level_count && status == 0; level++)
        status = paint_level(&painting, level, err);
    for (int worker = 0; worker < PARALLEL_MOST; worker++) {
        for (int x = 0; slice->spans && painting.spans[worker] && x < slice->counts[0]; x++)
            range_widen(&slice->spans[x], painting.spans[worker][x]);
        free(painting.spans[worker]);
    }
    slice->nan_count = painting.nan_count;
    slice->inf_count = painting.inf_count;
    if (!slice->nan_count && !slice->inf_count) {
        free(slice->flaws);
        slice->flaws = NULL;
    }
    free(painting.cells[0]);
    free(painting.cells[1]);
    return status;
}

static void admit(struct plotfile_range *range, double value, bool positive)
{
    if (isfinite(value) && (value > 0 || !positive))
        range_widen(range, (struct plotfile_range){value, value});
}

struct plotfile_range slice_range(const struct slice *slice, bool positive)
{
    struct plotfile_range range = EMPTY_RANGE;
    for (size_t i = 0; i < (size_t)slice->counts[0] * slice->counts[1]; i++)
        if (slice->depths[i])
            admit(&range, slice->values[i], positive);
    for (int x = 0; slice->spans && x < slice->counts[0]; x++) {
        admit(&range, slice->spans[x].min, positive);
        admit(&range, slice->spans[x].max, positive);
    }
    return range;
}

char *slice_nonfinite_text(const struct slice *slice)
{
    struct bad_variable own = {.name = slice->file->mesh.variables[0],
                               .nan_count = slice->nan_count,
                               .inf_count = slice->inf_count};
    int64_t here = own.nan_count + own.inf_count, all = 0;
    struct nonfinite found =
        slice->whole.searched ? slice->whole.nonfinite : (struct nonfinite){&own, here > 0};
    for (size_t i = 0; i < found.count; i++)
        all += found.variables[i].nan_count + found.variables[i].inf_count;
    char *counts = nonfinite_text(&found), *text;
    if (!counts || (all == here && slice_saw_everything(slice)))
        return counts;
    if (!slice->whole.searched)
        text = xasprintf("%s in this picture alone", counts);
    else if (here)
        text = xasprintf("%s (%" PRId64 " in this picture)", counts, here);
    else
        text = xasprintf("%s (none in this picture)", counts);
    free(counts);
    return text;
}

bool slice_saw_everything(const struct slice *slice)
{
    const struct whole *whole = &slice->whole;
    const struct plotfile_mesh *mesh = &slice->file->mesh;
    return whole->searched ||
           (mesh->dim < 3 && whole->variable_count == 1 &&
            whole->level_count == mesh->level_count && !whole_is_cut(whole, &slice->window, 0) &&
            !whole_is_cut(whole, &slice->window, 1));
}
