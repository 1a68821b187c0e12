/* canvas.h: a picture of palette colours. Y runs down, and whatever falls outside is clipped. */
#ifndef RANKWISE_PLOTFILE_IMAGE_CANVAS_H
#define RANKWISE_PLOTFILE_IMAGE_CANVAS_H

#include "plotfile/image/palette.h"

struct canvas {
    int width, height;
    uint8_t *pixels;
};

struct rectangle {
    int x, y, width, height;
};

struct pen {
    double width;
    double darkness; /* 0 is paper, 1 is ink */
};

/* Filled with paper. */
struct canvas canvas_create(int width, int height);
void canvas_free(struct canvas *canvas);

void canvas_fill(struct canvas *canvas, struct rectangle area, uint8_t colour);
/* A line of WIDTH pixels just inside AREA. */
void canvas_outline(struct canvas *canvas, struct rectangle area, int width, uint8_t colour);
/* A grey line with round ends, smooth where it lies on paper. */
void canvas_stroke(struct canvas *canvas, struct pen pen, double x0, double y0, double x1,
                   double y1);

#endif
