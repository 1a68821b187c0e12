/* patch.h: the cells that one thread updates, with their halos. */
#ifndef RANKWISE_SOLVER_PATCH_H
#define RANKWISE_SOLVER_PATCH_H

#include "solver/array.h"
#include "solver/partition.h"

/* A wall is any edge with no halo. Past it, a ghost cell is scale * (a cell inside) + offset. */
struct edge {
    bool wall;
    bool wraps; /* that cell is the one at the other end, and not the nearest */
    double scale, offset;
};

/* There is one copy of the field. Each step moves it a row and a plane through its storage, down in
 * a forward pass and up in a backward one. */
struct patch {
    struct plotfile_box owned;
    struct array cells; /* where they are between passes */
    int outer_axis;
    bool whole_planes;       /* as partition_has_whole_planes says */
    struct edge edges[2][3]; /* [side][axis] */
    struct row_end row_ends[2];
    ptrdiff_t slide; /* how far one step moves the field */
    double *storage;
    size_t storage_cells;
};

/* The field may be moved up to this many steps above where it starts, and never below. */
static inline int patch_room(const struct partition *partition)
{
    return 2 * partition->depth - 1;
}

/* Lay a patch out. It then needs storage_cells zeroed cells, aligned as rows are. */
struct patch patch_plan(const struct problem *problem, const struct partition *partition,
                        struct patch_id id);
void patch_place(struct patch *patch, double *storage);

/* Make every owned cell a signalling NaN. */
void patch_poison(const struct patch *patch);

/* Cut each owned row into PARTS equal parts, and interleave them. As many parts as each had cells
 * undo that. */
void patch_interleave(const struct patch *patch, int64_t parts);

/* The cells as they will lie after STEPS steps: positive forwards, negative backwards. */
static inline struct array patch_cells_after(const struct patch *patch, int steps)
{
    struct array cells = patch->cells;
    cells.values -= steps * patch->slide;
    return cells;
}

#endif
