/* chart.h: axes and lines, as inline SVG. */
#ifndef RANKWISE_OUTPUT_REPORT_CHART_H
#define RANKWISE_OUTPUT_REPORT_CHART_H

#include <stdbool.h>
#include <stdio.h>

enum axis_unit { AXIS_NUMBER, AXIS_SECONDS, AXIS_BYTES, AXIS_PERCENT };

struct chart_axis {
    const char *title; /* shown for x */
    double min, max;
    enum axis_unit unit;
    bool doubling; /* equal steps for each doubling, in place of a linear scale from `min` */
    /* For data of any size and sign: both ends move out to round figures, which are powers of ten
     * on a wide doubling axis. */
    bool fitted;
    char *const *names; /* if not NULL, the labels of 0, 1, 2... up to `max` */
};

struct chart {
    FILE *out;
    int width, height;
    struct chart_axis x, y;
};

struct chart_point {
    double x, y;
};

/* Draw the axes. The top of a linear y axis is raised to a round figure. */
void chart_begin(struct chart *chart, const char *title);
void chart_end(const struct chart *chart);

/* From values to positions in the picture. */
double chart_x(const struct chart *chart, double value);
double chart_y(const struct chart *chart, double value);

/* STYLE is a class in report.css. */
void chart_line(const struct chart *chart, const struct chart_point *points, size_t count,
                const char *style);
/* A vertical line at X. */
void chart_span(const struct chart *chart, double x, double low, double high, const char *style);
/* A dot on each point, which shows its values when pointed at. */
void chart_dots(const struct chart *chart, const struct chart_point *points, size_t count,
                const char *style);

#endif
