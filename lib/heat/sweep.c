#include "heat/sweep.h"

#include <stdlib.h>
#include <sys/param.h>
#define TUNE(name, value)                                                                          \
    ({                                                                                             \
        static int v;                                                                              \
        if (!v)                                                                                    \
            v = getenv(name) ? atoi(getenv(name)) : (value);                                       \
        v;                                                                                         \
    })

/* Rows or planes, counted in the sweep's direction from the first owned one. END is outside. */
struct span {
    int64_t begin, end;
};

struct pass {
    const struct sweep *sweep;
    const struct patch *patch;
    struct kernel_rows rows;
};

static bool is_wall(const struct pass *pass, int axis, bool ahead)
{
    return pass->patch->edges[(pass->sweep->direction > 0) == ahead][axis].wall;
}

/* Narrow BLOCK, along AXIS, to what STEP does within TILE. Each step leaves one less layer of the
 * halos valid. False if nothing is left. */
static bool clip(const struct pass *pass, int axis, struct span tile, int step,
                 struct plotfile_box *block)
{
    const struct plotfile_box *owned = &pass->patch->owned;
    int margin = pass->sweep->steps - step;
    int64_t begin = MAX(tile.begin - step, is_wall(pass, axis, false) ? 0 : -margin);
    int64_t end =
        MIN(tile.end - step, box_length(owned, axis) + (is_wall(pass, axis, true) ? 0 : margin));
    bool forward = pass->sweep->direction > 0;
    block->lo[axis] = (int32_t)(forward ? owned->lo[axis] + begin : owned->hi[axis] - end + 1);
    block->hi[axis] = (int32_t)(forward ? owned->lo[axis] + end - 1 : owned->hi[axis] - begin);
    return begin < end;
}

static void fill_ghosts(const struct array *cells, struct plotfile_box ghosts, ptrdiff_t inward,
                        const struct edge *edge)
{
    double *first = array_region(cells, &ghosts);
    double scale = edge->scale, offset = edge->offset;
    for (int64_t k = 0; k < box_length(&ghosts, 2); k++)
        for (int64_t j = 0; j < box_length(&ghosts, 1); j++) {
            double *row = first + j * cells->stride[1] + k * cells->stride[2];
#pragma omp simd
            for (int64_t i = 0; i < cells->stride[1]; i++)
                row[i] = scale * row[i + inward] + offset;
        }
}

/* Fill the ghost rows that BLOCK is about to read. The kernel sees to the ends of rows. */
static void fill_walls(const struct patch *patch, const struct array *cells,
                       const struct plotfile_box *block)
{
    for (int axis = 1; axis <= patch->outer_axis; axis++) {
        struct plotfile_box ghosts = *block;
        if (patch->edges[LOW][axis].wall && block->lo[axis] == patch->owned.lo[axis]) {
            ghosts.lo[axis] = ghosts.hi[axis] = block->lo[axis] - 1;
            fill_ghosts(cells, ghosts, cells->stride[axis], &patch->edges[LOW][axis]);
        }
        if (patch->edges[HIGH][axis].wall && block->hi[axis] == patch->owned.hi[axis]) {
            ghosts.lo[axis] = ghosts.hi[axis] = block->hi[axis] + 1;
            fill_ghosts(cells, ghosts, -cells->stride[axis], &patch->edges[HIGH][axis]);
        }
    }
}

static void step_block(const struct pass *pass, int step, const struct plotfile_box *block)
{
    const struct patch *patch = pass->patch;
    int direction = pass->sweep->direction;
    struct array cells = patch_cells_after(patch, direction * (step - 1));
    fill_walls(patch, &cells, block);
#ifdef HEAT_BOUND_CHECK
    struct plotfile_box read = box_grow(block, (int32_t[]){0, 1, patch->outer_axis == 2});
    array_region(&cells, &read);
#endif
    const int32_t *corner = direction > 0 ? block->lo : block->hi;
    struct kernel_block work = {
        .first = array_at(&cells, (int32_t[]){block->lo[0], corner[1], corner[2]}),
        .rows = patch->outer_axis == 2 ? box_length(block, 1) : 1,
        .planes = box_length(block, patch->outer_axis),
    };
    pass->sweep->kernel->step(&pass->rows, &work);
}

/* Take a tile through every step. It leans back by a row and a plane a step, so that it needs
 * only itself and the tiles before it. */
static void sweep_tile(const struct pass *pass, struct span rows, struct span planes)
{
    int outer = pass->patch->outer_axis;
    for (int step = 1; step <= pass->sweep->steps; step++) {
        struct plotfile_box block = pass->patch->cells.box;
        if (clip(pass, outer, planes, step, &block) &&
            (outer == 1 || clip(pass, 1, rows, step, &block)))
            step_block(pass, step, &block);
    }
}

int64_t sweep_start(const struct sweep *sweep)
{
    return 2 - sweep->steps;
}

int64_t sweep_end(const struct sweep *sweep, const struct patch *patch)
{
    return box_length(&patch->owned, patch->outer_axis) + sweep->steps;
}

int64_t sweep_on(const struct sweep *sweep, const struct patch *patch, int64_t from, int64_t to)
{
    const ptrdiff_t *stride = patch->cells.stride;
    bool flat = patch->outer_axis == 1;
    struct pass pass = {sweep,
                        patch,
                        {
                            .stencil = sweep->stencil,
                            .width = box_length(&patch->cells.box, 0),
                            .row_stride = flat ? 0 : sweep->direction * stride[1],
                            .plane_stride = sweep->direction * stride[patch->outer_axis],
                            .ends = {patch->row_ends[LOW], patch->row_ends[HIGH]},
                        }};
    to = MIN(to, from + TUNE("TC", 64));
    int64_t tile_rows = MAX(TUNE("TM", 12), TUNE("TY", 3072) / stride[1]);
    int64_t tile_planes = TUNE("TZ", KERNEL_PLANES);
    int64_t rows_end = flat ? sweep_start(sweep) + 1 : box_length(&patch->owned, 1) + sweep->steps;
    for (int64_t row = sweep_start(sweep); row < rows_end; row += tile_rows)
        for (int64_t plane = from; plane < to; plane += tile_planes)
            sweep_tile(&pass, (struct span){row, row + tile_rows},
                       (struct span){plane, MIN(plane + tile_planes, to)});
    return to;
}
