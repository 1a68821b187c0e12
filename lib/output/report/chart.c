#include "output/report/chart.h"

#include "common/text.h"
#include "output/report/html.h"

#include <math.h>
#include <sys/param.h>

enum { TICKS = 5, MOST_DOUBLINGS = 8, MOST_IN_KEY = 32 };
enum { NARROWEST_AXIS = 36 }; /* in characters, on a phone */

/* Shapes go in here, and are stretched with the plot. */
static const char BEGIN_SHAPES[] = "<svg viewBox='0 0 100 100' preserveAspectRatio=none>\n";

static double fraction(const struct chart_axis *axis, double value)
{
    if (axis->names) /* with a margin for the outer labels */
        return (value + 0.5) / (axis->max + 1);
    if (axis->doubling)
        return (log2(value) - log2(axis->min)) / (log2(axis->max) - log2(axis->min));
    return (value - axis->min) / (axis->max - axis->min);
}

static double chart_x(const struct chart *chart, double value)
{
    return 100 * fraction(&chart->x, value);
}

static double chart_y(const struct chart *chart, double value)
{
    return 100 - 100 * fraction(&chart->y, value);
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

/* Names that would run into each other give way to numbers, and a key below the chart. */
static bool needs_key(const struct chart_axis *axis)
{
    for (size_t i = 0; axis->names && (double)i <= axis->max; i++)
        if ((double)(strlen(axis->names[i]) + 1) * (axis->max + 1) > NARROWEST_AXIS)
            return true;
    return false;
}

static struct figure figure_at(const struct chart_axis *axis, double value, int digits)
{
    struct figure label;
    if (axis->names)
        snprintf(label.text, sizeof label.text, "(%.0f)", value + 1);
    else if (axis->fitted)
        snprintf(label.text, sizeof label.text, "%.*g", digits, value);
    else if (value != 0 && axis->unit == AXIS_SECONDS)
        label = text_seconds(value);
    else if (value != 0 && axis->unit == AXIS_BYTES)
        label = text_bytes(value);
    else if (axis->unit == AXIS_PERCENT)
        snprintf(label.text, sizeof label.text, "%.0f%%", 100 * value);
    else
        snprintf(label.text, sizeof label.text, fabs(value) < 100 ? "%.3g" : "%.0f", value);
    return label;
}

static void put_label(FILE *out, const struct chart_axis *axis, double value, int digits)
{
    if (axis->names)
        html_text(out, axis->names[(size_t)value], HTML_LONGEST_NAME);
    else
        fputs(figure_at(axis, value, digits).text, out);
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

/* Gives the length of its longest label. */
static size_t measure_labels(const struct chart_axis *axis, double step, size_t *count)
{
    size_t longest = 0;
    double at;
    for (*count = 0; !isnan(at = tick(axis, step, (int)*count)); ++*count)
        longest = MAX(longest, strlen(figure_at(axis, at, digits_for(axis, step)).text));
    return longest;
}

/* On a narrow screen, those of the class `spare` are left out. */
static void put_x_labels(const struct chart *chart, double step)
{
    const struct chart_axis *axis = &chart->x;
    bool is_named = axis->names && !needs_key(axis);
    size_t count, longest = measure_labels(axis, step, &count);
    size_t each = is_named ? 1 : (longest + 1) * count / NARROWEST_AXIS + 1;
    for (size_t i = 0; i < count; i++) {
        double at = tick(axis, step, (int)i);
        fprintf(chart->out, "<text%s x=%.4g%% y=100%% dy=18>", i % each ? " class=spare" : "",
                chart_x(chart, at));
        if (is_named)
            put_label(chart->out, axis, at, 0);
        else
            fputs(figure_at(axis, at, digits_for(axis, step)).text, chart->out);
        fputs("</text>\n", chart->out);
    }
}

void chart_begin(struct chart *chart, const char *title)
{
    double x_step = settle(&chart->x, false), y_step = settle(&chart->y, true);
    size_t count, longest = measure_labels(&chart->y, y_step, &count);
    FILE *out = chart->out;
    fputs("<figure><figcaption>", out);
    html_text(out, title, HTML_LONGEST_NAME);
    fprintf(out, "</figcaption><svg class=chart style=--label:%zuch>\n", longest);
    for (size_t i = 0; i < count; i++) {
        double at = tick(&chart->y, y_step, (int)i), y = chart_y(chart, at);
        fprintf(out, "<line x2=100%% y1=%.1f%% y2=%.1f%% /><text class=y x=-8 y=%.1f%%>%s</text>\n",
                y, y, y, figure_at(&chart->y, at, digits_for(&chart->y, y_step)).text);
    }
    put_x_labels(chart, x_step);
    fputs(BEGIN_SHAPES, out);
}

static void put_key(FILE *out, const struct chart_axis *axis)
{
    size_t count = (size_t)axis->max + 1;
    fputs("<p class=legend>", out);
    for (size_t i = 0; i < count && i < MOST_IN_KEY; i++) {
        fprintf(out, "<span><b>(%zu)</b> ", i + 1);
        put_label(out, axis, (double)i, 0);
        fputs("</span>", out);
    }
    fputs(count > MOST_IN_KEY ? "<span>The others follow in the table's order.</span></p>" : "</p>",
          out);
}

void chart_end(const struct chart *chart)
{
    fputs("</svg></svg><p class=axis>", chart->out);
    html_text(chart->out, chart->x.title, HTML_LONGEST_NAME);
    fputs("</p>", chart->out);
    if (needs_key(&chart->x))
        put_key(chart->out, &chart->x);
    fputs("</figure>\n", chart->out);
}

void chart_line(const struct chart *chart, const struct chart_point *points, size_t count,
                const char *style)
{
    fprintf(chart->out, "<polyline class='%s' points='", style);
    for (size_t i = 0; i < count; i++)
        fprintf(chart->out, "%.1f,%.1f ", chart_x(chart, points[i].x), chart_y(chart, points[i].y));
    fputs("'/>\n", chart->out);
}

void chart_column(const struct chart *chart, double left, double right, const double *heights,
                  const char *const *styles, size_t count)
{
    double below = 0;
    for (size_t i = 0; i < count; below += heights[i++])
        if (heights[i] > 0)
            fprintf(chart->out, "<path class=%s d='M%.2f %.1fH%.2fV%.1fH%.2f'/>", styles[i],
                    chart_x(chart, left), chart_y(chart, below), chart_x(chart, right),
                    chart_y(chart, below + heights[i]), chart_x(chart, left));
}

void chart_span(const struct chart *chart, double x, double low, double high, const char *style)
{
    chart_line(chart, (struct chart_point[]){{x, low}, {x, high}}, 2, style);
}

void chart_dots(const struct chart *chart, const struct chart_point *points, size_t count,
                const char *style)
{
    enum { DIGITS = 6 };
    fputs("</svg>", chart->out); /* among the shapes, they would not stay round */
    for (size_t i = 0; i < count; i++) {
        fprintf(chart->out, "<circle class='%s' r=4 cx=%.1f%% cy=%.1f%%><title>", style,
                chart_x(chart, points[i].x), chart_y(chart, points[i].y));
        put_label(chart->out, &chart->x, points[i].x, DIGITS);
        fputs(": ", chart->out);
        put_label(chart->out, &chart->y, points[i].y, DIGITS);
        fputs("</title></circle>\n", chart->out);
    }
    fputs(BEGIN_SHAPES, chart->out);
}
