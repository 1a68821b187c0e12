/* ticks.h: round numbers along a scale, and their labels. */
#ifndef RANKWISE_PLOTFILE_IMAGE_TICKS_H
#define RANKWISE_PLOTFILE_IMAGE_TICKS_H

#include "plotfile/image/palette.h"

enum { MOST_TICKS = 32 };

struct ticks {
    int count;
    struct tick {
        double share;
        char label[48]; /* for font_draw */
    } items[MOST_TICKS];
};

/* About WANTED ticks. */
struct ticks ticks_choose(const struct scale *scale, int wanted);

#endif
