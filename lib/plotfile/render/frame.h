/* frame.h: one plotfile of a viewer, cut into the patches that its page holds. */
#ifndef RANKWISE_PLOTFILE_RENDER_FRAME_H
#define RANKWISE_PLOTFILE_RENDER_FRAME_H

#include "plotfile/render/slice.h"

#include <jansson.h>

enum { PATCH_WORDS = 8 };

/* A whole box, with a normal of -1, or its cut with a plane. */
struct patch {
    size_t box;
    int level, normal;
    struct plotfile_box part;
};

struct frame {
    struct plotfile *file;
    struct whole whole;
    struct slice start;                /* only aimed, at the plane that the viewer starts with */
    const struct nonfinite *nonfinite; /* of FILE; to be set before it is cut */

    /* Set by frame_cut. */
    struct patch *patches;
    size_t patch_count;
    int32_t *planes[3]; /* in order, along each axis; none if it holds every cell */
    size_t plane_counts[3];
};

/* It gets the variables of FIRST, unless that is NULL. SEARCH_BYTES is as for whole_open_part.
 * Close it even if this fails. */
int frame_open(struct frame *frame, const char *path, const struct render_options *options,
               const struct plotfile *first, double search_bytes, struct error *err);
void frame_close(struct frame *frame);

/* How many bytes of the page it takes with every cell. */
double frame_uncut_bytes(const struct frame *frame);

/* Hold SLICES planes along each axis, and some more that pass through a first NaN or Inf. It holds
 * every cell if SLICES is 0, or if that is no larger. Returns how many bytes of the page it takes.
 */
double frame_cut(struct frame *frame, int slices);

/* What the viewer's scripts need to know of a frame that has been cut. */
json_t *frame_describe(const struct frame *frame);

#endif
