/* boxes.h: the boxes of a plotfile, the same as AMReX makes of max_grid_size. */
#ifndef RANKWISE_SOLVER_BOXES_H
#define RANKWISE_SOLVER_BOXES_H

#include "plotfile/io/box.h"

/* Every rank keeps the list. */
enum { MOST_BOXES = 1 << 24 };

int64_t boxes_count(const struct plotfile_box *domain, const int64_t max_size[3]);
/* That many boxes, with x fastest, for the caller to free. */
struct plotfile_box *boxes_cut(const struct plotfile_box *domain, const int64_t max_size[3]);

#endif
