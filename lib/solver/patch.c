#include "solver/patch.h"

#include "common/memory.h"

#include <stdlib.h>
#include <sys/param.h>

/* Adding minus zero changes no value, not even minus zero. */
static const struct edge mirror = {.wall = true, .scale = 1, .offset = -0.0};

static struct edge wall_edge(const struct problem *problem, int side, int axis)
{
    if (problem->face[side][axis] == FACE_FIXED)
        return (struct edge){
            .wall = true, .scale = -1, .offset = 2 * problem->face_value[side][axis]};
    struct edge edge = mirror;
    edge.wraps = problem->face[side][axis] == FACE_PERIODIC;
    return edge;
}

static void find_edges(struct patch *patch, const struct problem *problem,
                       const struct partition *partition, struct patch_id id)
{
    for (int side = LOW; side <= HIGH; side++)
        for (int axis = 0; axis < 3; axis++) {
            int direction[3] = {0};
            direction[axis] = side == LOW ? -1 : 1;
            struct patch_id neighbour;
            if (!partition_neighbour(partition, id, direction, &neighbour))
                patch->edges[side][axis] = wall_edge(problem, side, axis);
        }
}

/* What lies past a halo never reaches the owned cells, so any finite value will do there. */
static void find_row_ends(struct patch *patch)
{
    int64_t ends[2] = {0, box_length(&patch->cells.box, 0) - 1};
    for (int side = LOW; side <= HIGH; side++) {
        struct edge edge = patch->edges[side][0].wall ? patch->edges[side][0] : mirror;
        patch->row_ends[side] =
            (struct row_end){ends[edge.wraps ? !side : side], edge.scale, edge.offset};
    }
}

/* The same rows of neighbouring planes should fall in different sets of the first cache, which
 * repeat every 4 KiB, and of the second, which repeat every 64 KiB. */
static ptrdiff_t pad_plane(ptrdiff_t cells)
{
    const ptrdiff_t first = 4096 / sizeof(double), second = 16 * first, offset = 11 * ROW_ALIGNMENT;
    if (cells < first)
        return cells;
    cells = roundup(cells - offset, first) + offset;
    while (cells > second && (cells + 3 * first) % second < 6 * first)
        cells += first;
    return cells;
}

/* Rows and planes beside a wall need as much room as a halo, to slide into. Rows that all take each
 * step together slide together, and need only their ghosts. */
static int margin_of(const struct patch *patch, const struct partition *partition, int side,
                     int axis)
{
    if (axis == 0 && patch->edges[side][0].wall)
        return 0;
    return axis == 1 && patch->whole_planes ? 1 : partition->depth;
}

struct patch patch_plan(const struct problem *problem, const struct partition *partition,
                        struct patch_id id)
{
    struct patch patch = {.owned = partition_patch_box(partition, id),
                          .outer_axis = problem_outer_axis(problem),
                          .whole_planes = partition_has_whole_planes(partition)};
    find_edges(&patch, problem, partition, id);

    struct plotfile_box *box = &patch.cells.box;
    *box = patch.owned;
    for (int axis = 0; axis <= patch.outer_axis; axis++) {
        box->lo[axis] -= margin_of(&patch, partition, LOW, axis);
        box->hi[axis] += margin_of(&patch, partition, HIGH, axis);
    }
    find_row_ends(&patch);

    ptrdiff_t *stride = patch.cells.stride;
    stride[0] = 1;
    stride[1] = roundup(box_length(box, 0), ROW_ALIGNMENT);
    stride[2] = pad_plane(stride[1] * box_length(box, 1));
    patch.slide = stride[1] + (patch.outer_axis == 2 ? stride[2] : 0);
    patch.storage_cells = stride[2] * box_length(box, 2) + patch_room(partition) * patch.slide;
    return patch;
}

void patch_place(struct patch *patch, double *storage)
{
    patch->cells.values = patch->storage = storage;
}

void patch_poison(const struct patch *patch)
{
    const uint64_t signalling_nan = 0x7ff4000000000000;
    const struct plotfile_box *box = &patch->owned;
    for (int32_t k = box->lo[2]; k <= box->hi[2]; k++)
        for (int32_t j = box->lo[1]; j <= box->hi[1]; j++)
            for (int32_t i = box->lo[0]; i <= box->hi[0]; i++)
                memcpy(array_at(&patch->cells, (int32_t[]){i, j, k}), &signalling_nan,
                       sizeof(double));
}

void patch_interleave(const struct patch *patch, int64_t parts)
{
    const struct plotfile_box *box = &patch->owned;
    int64_t width = box_length(box, 0), length = width / parts;
    double *old = xcalloc(width, sizeof *old);
    for (int32_t k = box->lo[2]; k <= box->hi[2]; k++)
        for (int32_t j = box->lo[1]; j <= box->hi[1]; j++) {
            double *row = array_at(&patch->cells, (int32_t[]){box->lo[0], j, k});
            memcpy(old, row, width * sizeof *old);
            for (int64_t part = 0; part < parts; part++)
                for (int64_t i = 0; i < length; i++)
                    row[i * parts + part] = old[part * length + i];
        }
    free(old);
}
