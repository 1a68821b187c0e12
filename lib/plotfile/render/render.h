/* render.h: pictures, animations and the viewer. */
#ifndef RANKWISE_PLOTFILE_RENDER_RENDER_H
#define RANKWISE_PLOTFILE_RENDER_RENDER_H

#include "plotfile/fields/series.h"
#include "plotfile/image/palette.h"
#include "plotfile/io/narrow.h"

#include <math.h>

struct render_options {
    struct selection selection; /* a picture shows the first variable */
    const char *normal;         /* the axis that a 3D mesh is cut across; NULL for the last */
    double position;            /* along it; NaN for the middle */
    double min, max;            /* NaN to take them from the data */
    bool log, boxes;
    enum colour_map map;
    const char *title; /* NULL for the variable's name */
    int size;          /* of the plot's longer side, in pixels */
    double frames_a_second;
    double viewer_bytes; /* how large a page may grow by holding more slices */
};

#define RENDER_DEFAULTS                                                                            \
    ((struct render_options){.position = NAN,                                                      \
                             .min = NAN,                                                           \
                             .max = NAN,                                                           \
                             .size = 720,                                                          \
                             .frames_a_second = 5,                                                 \
                             .viewer_bytes = 48 << 20})

/* A PNG of one plotfile, of *SIZE bytes, for the caller to free. OPTIONS may be NULL for the first
 * variable, cut through the middle. */
void *render_png(const char *path, const struct render_options *options, size_t *size,
                 struct error *err);

/* These add to REMARKS a sentence for each thing that the user should be told, such as a NaN.
 * A series is drawn on one colour scale. Its PNGs get numbers: OUT_0000.png for OUT.png. */
int render_png_files(const struct series *series, const struct render_options *options,
                     const char *output, struct words *remarks, struct error *err);
int render_gif(const struct series *series, const struct render_options *options,
               const char *output, struct words *remarks, struct error *err);
int render_viewer(const struct series *series, const struct render_options *options,
                  const char *output, struct words *remarks, struct error *err);

#endif
