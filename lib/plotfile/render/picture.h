/* picture.h: a sampled slice as a finished picture. */
#ifndef RANKWISE_PLOTFILE_RENDER_PICTURE_H
#define RANKWISE_PLOTFILE_RENDER_PICTURE_H

#include "plotfile/image/canvas.h"
#include "plotfile/render/slice.h"

/* How many pixels to sample: true to the window's shape unless that is extreme, and in 1D a row. */
void picture_choose_size(const struct slice *slice, int longer_side, int *width, int *height);

/* Whether a lone --min is above all of RANGE, or a lone --max below it. It makes no scale then. */
bool picture_end_is_unused(struct plotfile_range range, const struct render_options *options);

/* The scale for data that span RANGE. It is never empty. */
struct scale picture_scale(struct plotfile_range range, const struct render_options *options);

struct canvas picture_draw(const struct slice *slice, const struct scale *scale,
                           const struct render_options *options);

#endif
