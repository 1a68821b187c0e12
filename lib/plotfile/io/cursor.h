/* cursor.h: one thread's way into a plotfile's data, through a window that stays in the cache. */
#ifndef RANKWISE_PLOTFILE_IO_CURSOR_H
#define RANKWISE_PLOTFILE_IO_CURSOR_H

#include "plotfile/io/source.h"

enum { CURSOR_MOST_BYTES = 256 * 1024 };

struct cursor;

struct cursor *cursor_open(const struct plotfile *file);
void cursor_close(struct cursor *cursor); /* accepts NULL */

/* What these return is valid until the cursor is next used. */

/* SIZE bytes, at most CURSOR_MOST_BYTES, of a data file. */
const char *cursor_bytes(struct cursor *cursor, int file, int64_t offset, size_t size,
                         struct error *err);

/* The values of PART of a box, I fastest and with no gaps. PART has at most PIECE_CELLS. */
const plotfile_value *cursor_read(struct cursor *cursor, int level, size_t box, int variable,
                                  const struct plotfile_box *part, struct error *err);

/* As plotfile_read, without its checks. */
int64_t cursor_read_region(struct cursor *cursor, int level, int variable,
                           const struct plotfile_box *region, double *values, ptrdiff_t stride_j,
                           ptrdiff_t stride_k, struct error *err);

/* Copy PART of a box, of any size, to where it belongs among VALUES, which start at REGION's low
 * corner. */
int cursor_copy(struct cursor *cursor, int level, size_t box, int variable,
                const struct plotfile_box *part, const struct plotfile_box *region, double *values,
                ptrdiff_t stride_j, ptrdiff_t stride_k, struct error *err);

/* Where one variable of a box starts, ghost cells included, after checking the record's head. */
struct spot {
    int file;
    int64_t offset;
};
int cursor_locate(struct cursor *cursor, int level, size_t box, int variable, struct spot *spot,
                  struct error *err);

#endif
