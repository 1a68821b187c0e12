#include "output/report/chart.h"

#include "common/text.h"

#include <math.h>

enum { LEFT = 66, RIGHT = 24, TOP = 10, BOTTOM = 42, TICKS = 5, MOST_DOUBLINGS = 8 };

static double fraction(const struct chart_axis *axis, double value)
{
    if (axis->doubling)
        return log2(value / axis->min) / log2(axis->max / axis->min);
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

static double next_tick(const struct chart_axis *axis, double step, int index)
{
    if (!axis->doubling)
        return axis->min + index * step;
    return axis->min * exp2(index * ceil(log2(axis->max / axis->min) / MOST_DOUBLINGS));
}

static struct figure label(const struct chart_axis *axis, double value)
{
    struct figure figure = {"0"};
    if (value != 0 && axis->unit == AXIS_SECONDS)
        return text_seconds(value);
    if (value != 0 && axis->unit == AXIS_BYTES)
        return text_bytes(value);
    if (axis->unit == AXIS_PERCENT)
        snprintf(figure.text, sizeof figure.text, "%.0f%%", 100 * value);
    else
        snprintf(figure.text, sizeof figure.text, fabs(value) < 100 ? "%.3g" : "%.0f", value);
    return figure;
}

static void give_extent(struct chart_axis *axis)
{
    if (!(axis->max > axis->min) || !isfinite(axis->max))
        axis->max = 2 * axis->min + 1;
}

void chart_begin(struct chart *chart, const char *title)
{
    give_extent(&chart->x);
    give_extent(&chart->y);
    double x_step = round_step(&chart->x), y_step = round_step(&chart->y), at;
    if (!chart->y.doubling)
        chart->y.max = ceil(chart->y.max / y_step - 1e-9) * y_step;
    FILE *out = chart->out;
    fprintf(out, "<figure><figcaption>%s</figcaption><svg class=chart viewBox='0 0 %d %d'>\n",
            title, chart->width, chart->height);
    for (int i = 0; (at = next_tick(&chart->y, y_step, i)) <= chart->y.max * 1.001; i++)
        fprintf(out, "<path class=grid d='M%d %.1fH%d'/><text class=y x=%d y=%.1f>%s</text>\n",
                LEFT, chart_y(chart, at), chart->width - RIGHT, LEFT - 8, chart_y(chart, at) + 4,
                label(&chart->y, at).text);
    for (int i = 0; (at = next_tick(&chart->x, x_step, i)) <= chart->x.max * 1.001; i++)
        fprintf(out, "<text x=%.1f y=%d>%s</text>\n", chart_x(chart, at),
                chart->height - BOTTOM + 18, label(&chart->x, at).text);
    fprintf(out, "<text x=%d y=%d>%s</text>\n", (LEFT + chart->width - RIGHT) / 2,
            chart->height - 5, chart->x.title);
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

void chart_dots(const struct chart *chart, const struct chart_point *points, size_t count,
                const char *style)
{
    for (size_t i = 0; i < count; i++)
        fprintf(chart->out,
                "<circle class='%s' r=4 cx=%.1f cy=%.1f><title>%s: %s</title></circle>\n", style,
                chart_x(chart, points[i].x), chart_y(chart, points[i].y),
                label(&chart->x, points[i].x).text, label(&chart->y, points[i].y).text);
}
