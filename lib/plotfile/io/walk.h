/* walk.h: visiting a level on all processors, in pieces that fit the cache. */
#ifndef RANKWISE_PLOTFILE_IO_WALK_H
#define RANKWISE_PLOTFILE_IO_WALK_H

#include "plotfile/io/cursor.h"
#include "plotfile/io/parallel.h"

struct piece {
    int level;
    size_t box;
    struct plotfile_box part; /* of that box; at most PIECE_CELLS */
    int worker;
    struct cursor *cursor; /* the worker's own */
};

struct walk {
    const struct plotfile *file;
    int level;
    const struct plotfile_box *region; /* NULL for all of the level */
    size_t first_box, box_count;       /* a count of 0 means all boxes */
    int variables_read;                /* by each visit, to judge the size of a task */
    bool in_box_order;                 /* and not in that of the disk */
    int (*visit)(void *context, const struct piece *piece, struct error *err);
    void *context;
};

int walk_level(const struct walk *walk, struct error *err);

static inline const plotfile_value *piece_read(const struct piece *piece, int variable,
                                               struct error *err)
{
    return cursor_read(piece->cursor, piece->level, piece->box, variable, &piece->part, err);
}

#endif
