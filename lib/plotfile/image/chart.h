/* chart.h: what stands around a plot: title, axes, colour bar and legend. */
#ifndef RANKWISE_PLOTFILE_IMAGE_CHART_H
#define RANKWISE_PLOTFILE_IMAGE_CHART_H

#include "plotfile/image/canvas.h"

/* The size that lettering is designed for. */
enum { CHART_USUAL_SIZE = 720 };

struct chart_axis {
    const char *name;
    struct scale scale;
};

struct chart {
    int width, height; /* of the plot itself */
    const char *title, *subtitle, *corner;
    const char *notice; /* a warning in the last line, or NULL */
    struct chart_axis across, up;
    const struct scale *colours; /* NULL for no colour bar */
};

/* A canvas with all but the plot, which goes in *PLOT. The canvas's size follows from the plot's
 * and from the colour scale alone, so that the frames of an animation match. */
struct canvas chart_draw(const struct chart *chart, struct rectangle *plot);

/* Once the plot is drawn: name each of the marks, such as NaN, that appears in it, and the levels
 * that are outlined. */
void chart_add_legend(struct canvas *canvas, struct rectangle plot, int level_count);

#endif
