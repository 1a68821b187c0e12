/* box.h: index boxes, and the geometry of a mesh. */
#ifndef RANKWISE_PLOTFILE_IO_BOX_H
#define RANKWISE_PLOTFILE_IO_BOX_H

#include "rankwise_plotfile.h"

#include <string.h>

/* Indices stay within this, so that a box's length and a grown box fit 32 bits. */
enum { BOX_INDEX_LIMIT = 1000000000 };

static inline int64_t box_length(const struct plotfile_box *box, int axis)
{
    return (int64_t)box->hi[axis] - box->lo[axis] + 1;
}

static inline int64_t box_cells(const struct plotfile_box *box)
{
    return box_length(box, 0) * box_length(box, 1) * box_length(box, 2);
}

/* As box_cells, for a box that may hold more than an integer can count. */
static inline double box_size(const struct plotfile_box *box)
{
    return (double)box_length(box, 0) * (double)box_length(box, 1) * (double)box_length(box, 2);
}

static inline bool box_equal(const struct plotfile_box *a, const struct plotfile_box *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

/* False if A and B share no cell. */
static inline bool box_intersect(const struct plotfile_box *a, const struct plotfile_box *b,
                                 struct plotfile_box *shared)
{
    bool any = true;
    for (int axis = 0; axis < 3; axis++) {
        shared->lo[axis] = a->lo[axis] > b->lo[axis] ? a->lo[axis] : b->lo[axis];
        shared->hi[axis] = a->hi[axis] < b->hi[axis] ? a->hi[axis] : b->hi[axis];
        any &= shared->lo[axis] <= shared->hi[axis];
    }
    return any;
}

/* False if INNER is empty. */
static inline bool box_contains(const struct plotfile_box *outer, const struct plotfile_box *inner)
{
    bool inside = true;
    for (int axis = 0; axis < 3; axis++)
        inside &= (outer->lo[axis] <= inner->lo[axis]) & (inner->lo[axis] <= inner->hi[axis]) &
                  (inner->hi[axis] <= outer->hi[axis]);
    return inside;
}

/* Where cell (I,J,K) comes in BOX, with I fastest. */
static inline int64_t box_offset(const struct plotfile_box *box, int64_t i, int64_t j, int64_t k)
{
    return i - box->lo[0] +
           box_length(box, 0) * (j - box->lo[1] + box_length(box, 1) * (k - box->lo[2]));
}

static inline int32_t floor_divide(int64_t value, int64_t divisor)
{
    return (int32_t)(value >= 0 ? value / divisor : -((-value + divisor - 1) / divisor));
}

/* The inverse of box_offset. */
void box_cell_at(const struct plotfile_box *box, int64_t offset, int32_t cell[3]);
struct plotfile_box box_grow(const struct plotfile_box *box, const int32_t by[3]);
/* The smallest box around COUNT boxes, of which there must be one. */
struct plotfile_box box_around(const struct plotfile_box *boxes, size_t count);

/* Work is done in pieces that fit the cache: runs of planes, of rows, or of cells in one row. */
enum { PIECE_CELLS = 32768 };
int64_t box_piece_count(const struct plotfile_box *box);
struct plotfile_box box_piece(const struct plotfile_box *box, int64_t piece);

/* As AMReX writes them. The text is valid to the end of the statement. */
struct box_text {
    char text[128];
};
struct box_text box_text(const struct plotfile_box *box, const int32_t nodal[3], int dim);
struct box_text cell_text(const int32_t cell[3], int dim);

/* BOX of level FROM, as the cells of level TO that it touches. */
struct plotfile_box mesh_rescale(const struct plotfile_mesh *mesh, const struct plotfile_box *box,
                                 int from, int to);
/* The low face of cell INDEX, and the point at which its value lies. */
double mesh_face(const struct plotfile_mesh *mesh, int level, int axis, int64_t index);
double mesh_position(const struct plotfile_mesh *mesh, int level, int axis, int64_t index);
/* The cell that holds POSITION, or the nearest one of the domain. */
int32_t mesh_index(const struct plotfile_mesh *mesh, int level, int axis, double position);
/* The cells of the finest level that level 0's boxes span, which may be less than the domain. */
struct plotfile_box mesh_extent(const struct plotfile_mesh *mesh);
/* "x", "y" or "z"; "r" and so on in other coordinates. */
const char *mesh_axis_name(const struct plotfile_mesh *mesh, int axis);
/* The axis that NAME means, as above or as x, y or z. The message does not name a file. */
int mesh_axis(const struct plotfile_mesh *mesh, const char *name, struct error *err);
int64_t level_cells(const struct plotfile_level *level);
bool level_is_nodal(const struct plotfile_level *level);

/* Refuse a mesh that contradicts itself. The message does not name a file. */
int mesh_check(const struct plotfile_mesh *mesh, struct error *err);
void mesh_free(struct plotfile_mesh *mesh);

#endif
