#include "solver/pass.h"

#include "solver/assert.h"

#include <sys/param.h>

/* Sizes that keep a tile in the second cache, and the edges that the tiles of a slab leave for
 * their neighbours in the last. */
enum { TILE_PLANE_CELLS = 6144, SLAB_PLANES = 72 };
/* A smaller tile would take longer to set up than to update. */
enum { LEAST_TILE_CELLS = 3072 };

/* Rows or planes, counted in the pass's direction from the first owned one. END is outside. */
struct span {
    int64_t begin, end;
};

/* Where a tile is before its first step. It leans back by a row and a plane a step, so that it
 * needs only itself and the tiles before it. */
struct tile {
    struct span rows, planes;
};

struct walk {
    const struct pass *pass;
    const struct patch *patch;
    struct kernel_rows rows;
};

static bool is_wall(const struct walk *walk, int axis, bool ahead)
{
    return walk->patch->edges[(walk->pass->direction > 0) == ahead][axis].wall;
}

/* Narrow BLOCK, along AXIS, to what STEP does within TILE. Each step leaves one less layer of the
 * halos valid. False if nothing is left. */
static bool clip(const struct walk *walk, int axis, struct span tile, int step,
                 struct plotfile_box *block)
{
    const struct plotfile_box *owned = &walk->patch->owned;
    int margin = walk->pass->steps - step;
    int64_t begin = MAX(tile.begin - step, is_wall(walk, axis, false) ? 0 : -margin);
    int64_t end =
        MIN(tile.end - step, box_length(owned, axis) + (is_wall(walk, axis, true) ? 0 : margin));
    bool forward = walk->pass->direction > 0;
    block->lo[axis] = (int32_t)(forward ? owned->lo[axis] + begin : owned->hi[axis] - end + 1);
    block->hi[axis] = (int32_t)(forward ? owned->lo[axis] + end - 1 : owned->hi[axis] - begin);
    return begin < end;
}

static bool find_block(const struct walk *walk, const struct tile *tile, int step,
                       struct plotfile_box *block)
{
    int outer = walk->patch->outer_axis;
    *block = walk->patch->cells.box;
    return clip(walk, outer, tile->planes, step, block) &&
           (outer == 1 || clip(walk, 1, tile->rows, step, block));
}

static void fill_ghosts(const struct kernel *kernel, const struct array *cells,
                        struct plotfile_box ghosts, ptrdiff_t inward, const struct edge *edge)
{
    double *first = array_region(cells, &ghosts);
    for (int64_t k = 0; k < box_length(&ghosts, 2); k++)
        kernel->fill_ghosts(first + k * cells->stride[2], box_length(&ghosts, 1) * cells->stride[1],
                            inward, edge->scale, edge->offset);
}

/* Fill the ghost rows that BLOCK is about to read. The kernel sees to the ends of rows. */
static void fill_walls(const struct walk *walk, const struct array *cells,
                       const struct plotfile_box *block)
{
    const struct patch *patch = walk->patch;
    for (int axis = 1; axis <= patch->outer_axis; axis++) {
        const struct edge *low = &patch->edges[LOW][axis], *high = &patch->edges[HIGH][axis];
        ptrdiff_t inward = (low->wraps ? box_length(&patch->owned, axis) : 1) * cells->stride[axis];
        struct plotfile_box ghosts = *block;
        if (low->wall && block->lo[axis] == patch->owned.lo[axis]) {
            ghosts.lo[axis] = ghosts.hi[axis] = block->lo[axis] - 1;
            fill_ghosts(walk->pass->kernel, cells, ghosts, inward, low);
        }
        if (high->wall && block->hi[axis] == patch->owned.hi[axis]) {
            ghosts.lo[axis] = ghosts.hi[axis] = block->hi[axis] + 1;
            fill_ghosts(walk->pass->kernel, cells, ghosts, -inward, high);
        }
    }
}

/* Reading from memory takes several times as long as a step, so each step of a tile fetches its
 * share of the cells that the NEXT tile will be the first to read. */
static void look_ahead(const struct walk *walk, const struct tile *next, int step,
                       struct kernel_block *work)
{
    const struct patch *patch = walk->patch;
    int shares = MAX(1, walk->pass->steps / KERNEL_PLANES);
    int64_t plane = next->planes.begin + (step - 1) / shares;
    struct tile one_plane = {next->rows, {plane, MIN(plane + 1, next->planes.end)}};
    struct plotfile_box fresh;
    work->upcoming = work->first;
    if (!find_block(walk, &one_plane, 0, &fresh))
        return;
    work->upcoming_cells = box_length(&fresh, 1) * patch->cells.stride[1] / shares;
    work->upcoming = array_at(&patch->cells, fresh.lo) + (step - 1) % shares * work->upcoming_cells;
}

static struct kernel_block prepare_block(const struct walk *walk, int step,
                                         const struct plotfile_box *block)
{
    const struct patch *patch = walk->patch;
    int direction = walk->pass->direction;
    struct array cells = patch_cells_after(patch, direction * (step - 1));
    fill_walls(walk, &cells, block);
#ifdef HEAT_BOUND_CHECK
    struct plotfile_box read = box_grow(block, (int32_t[]){0, 1, patch->outer_axis == 2});
    array_region(&cells, &read);
#endif
    HEAT_ASSERT(patch->outer_axis == 1 || box_length(block, 1) <= KERNEL_MOST_ROWS);
    const int32_t *corner = direction > 0 ? block->lo : block->hi;
    return (struct kernel_block){
        .first = array_at(&cells, (int32_t[]){block->lo[0], corner[1], corner[2]}),
        .rows = patch->outer_axis == 2 ? box_length(block, 1) : 1,
        .planes = box_length(block, patch->outer_axis),
    };
}

static void update_tile(const struct walk *walk, const struct tile *tile, const struct tile *next)
{
    for (int step = 1; step <= walk->pass->steps; step++) {
        struct plotfile_box block;
        if (!find_block(walk, tile, step, &block))
            continue;
        struct kernel_block work = prepare_block(walk, step, &block);
        look_ahead(walk, next, step, &work);
        walk->pass->kernel->step(&walk->rows, &work);
    }
}

static struct kernel_rows describe_rows(const struct pass *pass, const struct patch *patch)
{
    const ptrdiff_t *stride = patch->cells.stride;
    bool flat = patch->outer_axis == 1;
    int64_t segments = flat ? 1 : howmany(stride[1], pass->kernel->longest_segment);
    return (struct kernel_rows){
        .stencil = pass->stencil,
        .width = box_length(&patch->cells.box, 0),
        .segment = roundup(howmany(stride[1], segments), ROW_ALIGNMENT),
        .row_stride = flat ? 0 : pass->direction * stride[1],
        .plane_stride = pass->direction * stride[patch->outer_axis],
        .ends = {patch->row_ends[LOW], patch->row_ends[HIGH]},
        .interleaved = pass->interleaved,
    };
}

int64_t pass_start(const struct pass *pass)
{
    return 2 - pass->steps;
}

int64_t pass_end(const struct pass *pass, const struct patch *patch)
{
    return box_length(&patch->owned, patch->outer_axis) + pass->steps;
}

/* Tiles go along the outer axis to the end of the slab, and then on to the next rows. */
static struct tile next_tile(struct tile tile, struct span slab, int64_t planes)
{
    if (tile.planes.end == slab.end) {
        tile.rows = (struct span){tile.rows.end, 2 * tile.rows.end - tile.rows.begin};
        tile.planes.end = slab.begin;
    }
    tile.planes = (struct span){tile.planes.end, MIN(tile.planes.end + planes, slab.end)};
    return tile;
}

int64_t pass_advance(const struct pass *pass, const struct patch *patch, int64_t from, int64_t to)
{
    struct walk walk = {pass, patch, describe_rows(pass, patch)};
    HEAT_ASSERT(pass_start(pass) <= from && from < to && to <= pass_end(pass, patch));
    int64_t slabs = howmany(to - from, SLAB_PLANES);
    struct span slab = {from, MIN(to, from + roundup((to - from) / slabs, KERNEL_PLANES))};

    int64_t begin = pass_start(pass);
    int64_t end = patch->outer_axis == 2 ? box_length(&patch->owned, 1) + pass->steps : begin + 1;
    int64_t rows = MIN(MAX(1, TILE_PLANE_CELLS / patch->cells.stride[1]), KERNEL_MOST_ROWS);
    rows = patch->whole_planes ? end - begin : rows;
    int64_t planes =
        roundup(howmany(LEAST_TILE_CELLS, patch->cells.stride[patch->outer_axis]), KERNEL_PLANES);
    struct tile tile = {{begin, begin + rows}, {from, MIN(from + planes, slab.end)}};
    while (tile.rows.begin < end) {
        struct tile next = next_tile(tile, slab, planes);
        update_tile(&walk, &tile, &next);
        tile = next;
    }
    return slab.end;
}
