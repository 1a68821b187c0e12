#include "plotfile/image/palette.h"

#include <math.h>
#include <stddef.h>

const char *const colour_map_names[] = {"viridis", "inferno", "coolwarm", "gray", NULL};

/* Evenly spaced colours of each map. Viridis and inferno are by Nathaniel Smith, Stefan van der
 * Walt and Eric Firing (CC0); coolwarm follows Kenneth Moreland. */
static const struct map {
    int count;
    uint32_t stops[10];
    uint32_t nan, inf, outlines[OUTLINE_COUNT]; /* which must stand out from all of it */
} maps[] = {
    [MAP_VIRIDIS] = {10,
                     {0x440154, 0x482878, 0x3e4989, 0x31688e, 0x26828e, 0x1f9e89, 0x35b779,
                      0x6ece58, 0xb5de2b, 0xfde725},
                     0xff00ff,
                     0xff4000,
                     {0xffffff, 0xff9f1c, 0x00e5ff, 0xffa8c8, 0x000000, 0xb08cff}},
    [MAP_INFERNO] = {10,
                     {0x000004, 0x1b0c41, 0x4a0c6b, 0x781c6d, 0xa52c60, 0xcf4446, 0xed6925,
                      0xfb9b06, 0xf7d13d, 0xfcffa4},
                     0x00e5ff,
                     0x00e040,
                     {0xffffff, 0x4d8dff, 0xa0ffb0, 0xff9ce6, 0x008a8a, 0x9a9a9a}},
    [MAP_COOLWARM] = {9,
                      {0x3b4cc0, 0x6282ea, 0x8db0fe, 0xb8d0f9, 0xdddddd, 0xf5c4ad, 0xf49a7b,
                       0xde604d, 0xb40426},
                      0x00c000,
                      0xffd000,
                      {0x202020, 0xa000c8, 0x007a78, 0x8a5a00, 0xff00a0, 0xffffff}},
    [MAP_GRAY] = {5,
                  {0x101010, 0x434343, 0x7c7c7c, 0xbababa, 0xfafafa},
                  0xff00ff,
                  0xff4000,
                  {0x20a0ff, 0xe0b000, 0x00b050, 0x8a5cff, 0xa0522d, 0x00d8d8}},
};

static double channel(uint32_t colour, int which)
{
    return colour >> (16 - 8 * which) & 0xff;
}

static void mix(uint8_t rgb[3], uint32_t from, uint32_t to, double share)
{
    for (int i = 0; i < 3; i++)
        rgb[i] = (uint8_t)lround(channel(from, i) * (1 - share) + channel(to, i) * share);
}

struct palette palette_make(enum colour_map which)
{
    const struct map *map = &maps[which];
    struct palette palette;
    for (int shade = 0; shade < SHADE_COUNT; shade++) {
        double place = (double)shade * (map->count - 1) / (SHADE_COUNT - 1);
        int stop = (int)fmin(place, map->count - 2);
        mix(palette.rgb[shade], map->stops[stop], map->stops[stop + 1], place - stop);
    }
    for (int grey = COLOUR_PAPER; grey <= COLOUR_INK; grey++)
        mix(palette.rgb[grey], 0xffffff, 0x1c2128,
            (double)(grey - COLOUR_PAPER) / (COLOUR_INK - COLOUR_PAPER));
    const uint32_t marks[] = {map->nan, map->inf, 0x9c8f80, 0xf1f0ec};
    for (int mark = COLOUR_NAN; mark < COLOUR_OUTLINE; mark++)
        mix(palette.rgb[mark], marks[mark - COLOUR_NAN], 0, 0);
    for (int level = 0; level < OUTLINE_COUNT; level++)
        mix(palette.rgb[COLOUR_OUTLINE + level], map->outlines[level], 0, 0);
    return palette;
}

double scale_share(const struct scale *scale, double value)
{
    if (scale->log)
        return (log(value) - log(scale->min)) / (log(scale->max) - log(scale->min));
    /* Halved, so that a run that has blown up to 1e308 does not overflow. */
    return (value / 2 - scale->min / 2) / (scale->max / 2 - scale->min / 2);
}

uint8_t scale_colour(const struct scale *scale, double value)
{
    if (!isfinite(value))
        return isnan(value) ? COLOUR_NAN : COLOUR_INF;
    if (scale->log && value <= 0)
        return COLOUR_NOT_POSITIVE;
    double shade = scale_share(scale, value) * SHADE_COUNT;
    return shade >= SHADE_COUNT ? SHADE_COUNT - 1 : shade > 0 ? (uint8_t)shade : 0;
}
