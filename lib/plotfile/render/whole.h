/* whole.h: what a plotfile held before a part of it was chosen, so that the rest can be named. */
#ifndef RANKWISE_PLOTFILE_RENDER_WHOLE_H
#define RANKWISE_PLOTFILE_RENDER_WHOLE_H

#include "plotfile/io/narrow.h"
#include "plotfile/render/nonfinite.h"

/* The most that one command reads only to find NaN and Inf in what it was not asked to show. It
 * takes a few hundredths of a second. The plotfiles of a series share it equally. */
enum { WHOLE_SEARCH_BYTES = 128 << 20 };

struct whole {
    int level_count, variable_count;
    struct region extent;
    bool searched;
    struct nonfinite nonfinite; /* the caller frees it */
};

/* As source_open_part. The whole is searched if its values take at most SEARCH_BYTES. */
struct plotfile *whole_open_part(struct whole *whole, const char *path,
                                 const struct selection *selection, double search_bytes,
                                 struct error *err);

/* Whether PART, which has every axis, leaves some of the data out along AXIS. */
bool whole_is_cut(const struct whole *whole, const struct region *part, int axis);

#endif
