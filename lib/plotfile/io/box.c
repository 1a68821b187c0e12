#include "plotfile/io/box.h"

#include <stdlib.h>

void box_cell_at(const struct plotfile_box *box, int64_t offset, int32_t cell[3])
{
    for (int axis = 0; axis < 3; axis++) {
        cell[axis] = (int32_t)(box->lo[axis] + offset % box_length(box, axis));
        offset /= box_length(box, axis);
    }
}

struct plotfile_box box_grow(const struct plotfile_box *box, const int32_t by[3])
{
    struct plotfile_box grown = *box;
    for (int axis = 0; axis < 3; axis++) {
        grown.lo[axis] -= by[axis];
        grown.hi[axis] += by[axis];
    }
    return grown;
}

struct plotfile_box box_around(const struct plotfile_box *boxes, size_t count)
{
    struct plotfile_box around = boxes[0];
    for (size_t i = 1; i < count; i++)
        for (int axis = 0; axis < 3; axis++) {
            if (boxes[i].lo[axis] < around.lo[axis])
                around.lo[axis] = boxes[i].lo[axis];
            if (boxes[i].hi[axis] > around.hi[axis])
                around.hi[axis] = boxes[i].hi[axis];
        }
    return around;
}

/* The length of a full piece along each axis. */
static void piece_shape(const struct plotfile_box *box, int64_t shape[3])
{
    int64_t room = PIECE_CELLS;
    for (int axis = 0; axis < 3; axis++) {
        int64_t length = box_length(box, axis);
        shape[axis] = length < room ? length : room;
        room /= shape[axis];
    }
}

static int64_t pieces_along(const struct plotfile_box *box, const int64_t shape[3], int axis)
{
    return (box_length(box, axis) + shape[axis] - 1) / shape[axis];
}

int64_t box_piece_count(const struct plotfile_box *box)
{
    if (box_cells(box) <= PIECE_CELLS)
        return 1;
    int64_t shape[3];
    piece_shape(box, shape);
    return pieces_along(box, shape, 0) * pieces_along(box, shape, 1) * pieces_along(box, shape, 2);
}

struct plotfile_box box_piece(const struct plotfile_box *box, int64_t piece)
{
    struct plotfile_box part = *box;
    if (box_cells(box) <= PIECE_CELLS)
        return part;
    int64_t shape[3];
    piece_shape(box, shape);
    for (int axis = 0; axis < 3; axis++) {
        int64_t count = pieces_along(box, shape, axis);
        part.lo[axis] += (int32_t)(piece % count * shape[axis]);
        if (part.lo[axis] + shape[axis] <= box->hi[axis])
            part.hi[axis] = (int32_t)(part.lo[axis] + shape[axis] - 1);
        piece /= count;
    }
    return part;
}

/* Writing a small box takes three of these texts, and printf would cost more than its values. */
static char *put_cell(char *at, const int32_t cell[3], int dim)
{
    for (int axis = 0; axis < dim && axis < 3; axis++) {
        char digits[12], *end = digits + sizeof digits, *first = end;
        for (int64_t rest = llabs(cell[axis]); rest || first == end; rest /= 10)
            *--first = (char)('0' + rest % 10);
        if (cell[axis] < 0)
            *--first = '-';
        *at++ = axis ? ',' : '(';
        at = mempcpy(at, first, end - first);
    }
    return stpcpy(at, ")");
}

struct box_text cell_text(const int32_t cell[3], int dim)
{
    struct box_text result;
    put_cell(result.text, cell, dim);
    return result;
}

struct box_text box_text(const struct plotfile_box *box, const int32_t nodal[3], int dim)
{
    struct box_text result;
    char *at = put_cell(stpcpy(result.text, "("), box->lo, dim);
    at = put_cell(stpcpy(at, " "), box->hi, dim);
    stpcpy(put_cell(stpcpy(at, " "), nodal, dim), ")");
    return result;
}
