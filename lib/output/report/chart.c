#include "output/report/chart.h"

#include "common/text.h"
#include "output/report/html.h"

#include <math.h>

enum { LEFT = 66, RIGHT = 24, TOP = 10, BOTTOM = 42, TICKS = 5, MOST_DOUBLINGS = 8 };

static double fraction(const struct chart_axis *axis, double value)
{
    if (axis->names) /* with a margin for the outer labels */
        return (value + 0.5) / (axis->max + 1);
    if (axis->doubling)
        return (log2(value) - log2(axis->min)) / (log2(axis->max) - log2(axis->min));
    return (value - axis->min) / (axis->max - axis->min);
}

double chart_x(const struct chart *chart, double value)
{
    return LEFT + fraction(&chart->x, value) * (chart->width - LEFT - RIGHT);
}

double chart_y(const struct chart *chart, double value)
{
    return chart->height - BOTTOM - fraction(&chart->y, value) * (chart->height - TOP - BOTTOM);
}

/* 1, 2 or 5 times a power of ten, of the unit that the labels will be in. */
static double round_step(const struct chart_axis *axis)
{
    double least = (axis->max - axis->min) / TICKS, unit = 1;
    if (axis->unit == AXIS_BYTES)
        return exp2(ceil(log2(least)));
    if (axis->unit == AXIS_SECONDS && axis->max >= 600)
        unit = least > 1200 ? 3600 : 60;
    double power = unit * pow(10, floor(log10(least / unit)));
    return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static bool has_decades(const struct chart_axis *axis)
{
    return axis->fitted && axis->doubling && axis->max / axis->min >= 30;
}

/* NaN past the last. */
static double tick(const struct chart_axis *axis, double step, int index)
{
    double base = has_decades(axis) ? 10 : 2, at = axis->min + index * step;
    if (axis->names)
        at = index * ceil((axis->max + 1) / MOST_DOUBLINGS);
    else if (axis->doubling)
        at = axis->min *
             pow(base, index * ceil((log(axis->max) - log(axis->min)) / log(base) / MOST_DOUBLINGS -
                                    1e-9));
    else if (fabs(at) < step * 1e-6)
        at = 0;
    bool is_inside = axis->names ? at <= axis->max : fraction(axis, at) <= 1.001;
    return is_inside && index <= 3 * MOST_DOUBLINGS ? at : NAN;
}

static void put_label(FILE *out, const struct chart_axis *axis, double value, int digits)
{
    if (axis->names)
        html_text(out, axis->names[(size_t)value],
                  (size_t)(64 / fmin(axis->max + 1, MOST_DOUBLINGS)));
    else if (axis->fitted)
        fprintf(out, "%.*g", digits, value);
    else if (value != 0 && axis->unit == AXIS_SECONDS)
        fputs(text_seconds(value).text, out);
    else if (value != 0 && axis->unit == AXIS_BYTES)
        fputs(text_bytes(value).text, out);
    else if (axis->unit == AXIS_PERCENT)
        fprintf(out, "%.0f%%", 100 * value);
    else
        fprintf(out, fabs(value) < 100 ? "%.3g" : "%.0f", value);
}

/* Enough to tell one tick from the next. */
static int digits_for(const struct chart_axis *axis, double step)
{
    double largest = fmax(fabs(axis->min), fabs(axis->max));
    return axis->doubling ? 4 : (int)fmax(4, floor(log10(largest)) - floor(log10(step)) + 1);
}

/* Gives the step between its ticks. */
static double settle(struct chart_axis *axis, bool is_y)
{
    if (axis->names)
        return 1;
    /* Differences in the last few bits are no shape to draw. */
    double margin = axis->min != 0 ? fabs(axis->min) / 10 : 1;
    if (axis->fitted && !(axis->max - axis->min > margin * 1e-11)) {
        axis->min -= margin;
        axis->max += margin;
    } else if (!(axis->max > axis->min) || !isfinite(axis->max)) {
        axis->max = 2 * axis->min + 1;
    }
    double step = round_step(axis);
    if (has_decades(axis)) {
        axis->min = pow(10, floor(log10(axis->min) + 1e-9));
        axis->max = pow(10, ceil(log10(axis->max) - 1e-9));
    } else if (!axis->doubling && (is_y || axis->fitted)) {
        axis->min = axis->fitted ? floor(axis->min / step + 1e-9) * step : axis->min;
        axis->max = ceil(axis->max / step - 1e-9) * step;
    }
    return step;
}

void chart_begin(struct chart *chart, const char *title)
{
    double x_step = settle(&chart->x, false), y_step = settle(&chart->y, true), at;
    FILE *out = chart->out;
    fputs("<figure><figcaption>", out);
    html_text(out, title, HTML_LONGEST_NAME);
    fprintf(out, "</figcaption><svg class=chart viewBox='0 0 %d %d'>\n", chart->width,
            chart->height);
    for (int i = 0; !isnan(at = tick(&chart->y, y_step, i)); i++) {
        fprintf(out, "<path class=grid d='M%d %.1fH%d'/><text class=y x=%d y=%.1f>", LEFT,
                chart_y(chart, at), chart->width - RIGHT, LEFT - 8, chart_y(chart, at) + 4);
        put_label(out, &chart->y, at, digits_for(&chart->y, y_step));
        fputs("</text>\n", out);
    }
    for (int i = 0; !isnan(at = tick(&chart->x, x_step, i)); i++) {
        fprintf(out, "<text x=%.1f y=%d>", chart_x(chart, at), chart->height - BOTTOM + 18);
        put_label(out, &chart->x, at, digits_for(&chart->x, x_step));
        fputs("</text>\n", out);
    }
    fprintf(out, "<text x=%d y=%d>", (LEFT + chart->width - RIGHT) / 2, chart->height - 5);
    html_text(out, chart->x.title, HTML_LONGEST_NAME);
    fputs("</text>\n", out);
}

void chart_end(const struct chart *chart)
{
    fputs("</svg></figure>\n", chart->out);
}

void chart_line(const struct chart *chart, const struct chart_point *points, size_t count,
                const char *style)
{
    fprintf(chart->out, "<polyline class='%s' points='", style);
    for (size_t i = 0; i < count; i++)
        fprintf(chart->out, "%.1f,%.1f ", chart_x(chart, points[i].x), chart_y(chart, points[i].y));
    fputs("'/>\n", chart->out);
}

void chart_span(const struct chart *chart, double x, double low, double high, const char *style)
{
    chart_line(chart, (struct chart_point[]){{x, low}, {x, high}}, 2, style);
}

void chart_dots(const struct chart *chart, const struct chart_point *points, size_t count,
                const char *style)
{
    enum { DIGITS = 6 };
    for (size_t i = 0; i < count; i++) {
        fprintf(chart->out, "<circle class='%s' r=4 cx=%.1f cy=%.1f><title>", style,
                chart_x(chart, points[i].x), chart_y(chart, points[i].y));
        put_label(chart->out, &chart->x, points[i].x, DIGITS);
        fputs(": ", chart->out);
        put_label(chart->out, &chart->y, points[i].y, DIGITS);
        fputs("</title></circle>\n", chart->out);
    }
}
