/* chart.h: axes and lines, as inline SVG. Positions are percentages of the plot, so that report.css
 * chooses its size, and text is as large on a phone as anywhere. */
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
    struct chart_axis x, y;
};

struct chart_point {
    double x, y;
};

/* Draw the axes. The top of a linear y axis is raised to a round figure. */
void chart_begin(struct chart *chart, const char *title);
void chart_end(const struct chart *chart);

/* STYLE is a class in report.css. */
void chart_line(const struct chart *chart, const struct chart_point *points, size_t count,
                const char *style);
/* A vertical line at X. */
void chart_span(const struct chart *chart, double x, double low, double high, const char *style);
/* The COUNT HEIGHTS on top of each other, from x = LEFT to RIGHT, each in one of the STYLES. */
void chart_column(const struct chart *chart, double left, double right, const double *heights,
                  const char *const *styles, size_t count);
/* A dot on each point, which shows its values when pointed at. */
void chart_dots(const struct chart *chart, const struct chart_point *points, size_t count,
                const char *style);

#endif
