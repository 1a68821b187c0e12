/* palette.h: the 256 colours of a picture: a colour map, greys for text, and a few marks. */
#ifndef RANKWISE_PLOTFILE_IMAGE_PALETTE_H
#define RANKWISE_PLOTFILE_IMAGE_PALETTE_H

#include <stdbool.h>
#include <stdint.h>

enum {
    SHADE_COUNT = 224, /* colours 0 and up are the map, from low to high */
    COLOUR_PAPER = SHADE_COUNT,
    COLOUR_INK = 245, /* the greys between run from paper to ink */
    COLOUR_NAN,
    COLOUR_INF,
    COLOUR_NOT_POSITIVE,
    COLOUR_NO_DATA,
    COLOUR_OUTLINE, /* of level 0, and then of the finer ones */
    OUTLINE_COUNT = 6,
    COLOUR_COUNT = COLOUR_OUTLINE + OUTLINE_COUNT,
};

enum colour_map { MAP_VIRIDIS, MAP_INFERNO, MAP_COOLWARM, MAP_GRAY, MAP_COUNT };
extern const char *const colour_map_names[MAP_COUNT + 1]; /* ends with NULL */

struct palette {
    uint8_t rgb[COLOUR_COUNT][3];
};

struct palette palette_make(enum colour_map which);

/* From values to a share of an axis, or to colours. */
struct scale {
    double min, max;
    bool log;
    bool flat;   /* the data span nothing, so the ends are made up, and must not be labelled */
    double only; /* the data's one value then, or NaN if they have none */
};

/* 0 at the minimum and 1 at the maximum. */
double scale_share(const struct scale *scale, double value);
uint8_t scale_colour(const struct scale *scale, double value);

#endif
