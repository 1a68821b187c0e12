/* font.h: ASCII text of any size, drawn with a pen, so that no font need be installed. */
#ifndef RANKWISE_PLOTFILE_IMAGE_FONT_H
#define RANKWISE_PLOTFILE_IMAGE_FONT_H

#include "plotfile/image/canvas.h"

/* In a text: what follows is an exponent; a multiplication sign; a dot between items. */
#define FONT_RAISE "\1"
#define FONT_TIMES "\2"
#define FONT_DOT "\3"

struct lettering {
    double height; /* of a capital, in pixels */
    double darkness;
    double anchor; /* where the given point is: 0 the start, 0.5 the middle, 1 the end */
    bool bold;
    bool upward;
};

double font_width(const char *text, double height);
/* The point is level with the middle of a capital. */
void font_draw(struct canvas *canvas, const char *text, double x, double y, struct lettering style);

#endif
