/* slice.h: one plane of a plotfile, sampled at the pixels of a plot. */
#ifndef RANKWISE_PLOTFILE_RENDER_SLICE_H
#define RANKWISE_PLOTFILE_RENDER_SLICE_H

#include "plotfile/io/kernels.h"
#include "plotfile/render/render.h"
#include "plotfile/render/whole.h"

struct slice {
    struct plotfile *file;
    struct whole whole;
    int axes[2], normal; /* across, up, and out of the picture */
    int32_t plane;       /* the cut's index along the normal, on the finest level */
    struct region window;

    /* Set by slice_sample. Pixels that show the same cells share one sample. Row 0 is the lowest.
     */
    int width, height;
    int counts[2]; /* of samples, across and up */
    int *edges[2]; /* the first pixel of each, and then the end */
    double *values;
    uint8_t *depths; /* 1 more than the level that each value is from; 0 where there is none */
    uint8_t *flaws;  /* NULL, or the same for a NaN or Inf in a cell that may be under a pixel */
    struct plotfile_range *spans; /* in 1D, of the finite values of all the cells in each sample */
    int64_t nan_count, inf_count; /* in the plane and the window, on all levels */
};

/* Set in a flaw that is an Inf. */
enum { FLAW_INF = 0x80 };

/* SEARCH_BYTES is as for whole_open_part. Close it even if this fails. */
int slice_open(struct slice *slice, const char *path, const struct render_options *options,
               double search_bytes, struct error *err);
void slice_close(struct slice *slice);

/* Choose the plane of FILE that OPTIONS ask for. */
int slice_aim(struct slice *slice, const struct plotfile *file,
              const struct render_options *options, struct error *err);

/* The cells of LEVEL in the plane with index PLANE, on the finest level, along NORMAL. */
struct plotfile_box slice_cells(const struct plotfile_mesh *mesh, int level, int normal,
                                int32_t plane);

/* Read only the boxes that are cut, and of those only the cut. */
int slice_sample(struct slice *slice, int width, int height, struct error *err);

/* Of the finite values that were sampled, or only of the positive ones. */
struct plotfile_range slice_range(const struct slice *slice, bool positive);

/* Its NaN and Inf, or the whole plotfile's if that was searched, as a phrase for the caller to
 * free; NULL if there are none. */
char *slice_nonfinite_text(const struct slice *slice);

/* Whether every value of the plotfile has been looked at. */
bool slice_saw_everything(const struct slice *slice);

#endif
