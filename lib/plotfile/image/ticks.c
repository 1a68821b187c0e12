#include "plotfile/image/ticks.h"

#include "plotfile/image/font.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void label_scientific(char label[48], double value, int decimals)
{
    char text[32];
    snprintf(text, sizeof text, "%.*e", decimals, value);
    char *exponent = strchr(text, 'e');
    *exponent = '\0';
    if (value == 0)
        snprintf(label, 48, "0");
    else
        snprintf(label, 48, "%s" FONT_TIMES "10" FONT_RAISE "%d", text,
                 (int)strtol(exponent + 1, NULL, 10));
}

static struct tick *add_tick(struct ticks *ticks, const struct scale *scale, double value)
{
    const double slack = 1e-9;
    double share = scale_share(scale, value);
    if (ticks->count == MOST_TICKS || !(share >= -slack && share <= 1 + slack))
        return NULL;
    ticks->items[ticks->count].share = fmin(fmax(share, 0), 1);
    return &ticks->items[ticks->count++];
}

static struct ticks choose_linear(const struct scale *scale, int wanted)
{
    struct ticks ticks = {0};
    double rough = scale->max / wanted - scale->min / wanted;
    if (!(rough > 1e-306))
        return ticks;
    int power = (int)floor(log10(rough));
    double lead = rough / pow(10, power);
    power += lead > 7.1;
    double step = (lead > 7.1 || lead <= 1.5 ? 1 : lead <= 3.2 ? 2 : 5) * pow(10, power);
    double largest = fmax(fabs(scale->min), fabs(scale->max)), first = floor(scale->min / step);
    for (int i = 0; i < MOST_TICKS; i++) {
        double value = (first + i) * step + 0.0;
        struct tick *tick = add_tick(&ticks, scale, value);
        int digits = value == 0 ? 0 : (int)fmin(floor(log10(fabs(value)) + 1e-9) - power, 16);
        if (tick && largest < 1e6 && largest >= 1e-3)
            snprintf(tick->label, sizeof tick->label, "%.*f", power < 0 ? -power : 0, value);
        else if (tick)
            label_scientific(tick->label, value, digits);
    }
    return ticks;
}

static struct ticks choose_decades(const struct scale *scale, int wanted)
{
    static const int leads[] = {1, 2, 5};
    struct ticks ticks = {0};
    double decades = log10(scale->max) - log10(scale->min);
    int stride = (int)ceil(decades / (wanted + 2)), lead_count = decades < 2.5 ? 3 : 1;
    int first = (int)floor(log10(scale->min) / stride) * stride;
    for (int power = first; power <= log10(scale->max) + 1; power += stride)
        for (int i = 0; i < lead_count; i++) {
            double value = leads[i] * pow(10, power);
            struct tick *tick = add_tick(&ticks, scale, value);
            if (tick && scale->min >= 1e-3 && scale->max < 1e5)
                snprintf(tick->label, sizeof tick->label, "%g", value);
            else if (tick && i == 0)
                snprintf(tick->label, sizeof tick->label, "10" FONT_RAISE "%d", power);
            else if (tick)
                label_scientific(tick->label, value, 0);
        }
    return ticks;
}

static struct ticks choose_only(const struct scale *scale)
{
    struct ticks ticks = {0};
    struct tick *tick = add_tick(&ticks, scale, scale->only);
    if (tick)
        snprintf(tick->label, sizeof tick->label, "%.15g", scale->only);
    return ticks;
}

struct ticks ticks_choose(const struct scale *scale, int wanted)
{
    if (scale->flat)
        return choose_only(scale);
    bool decades = scale->log && scale->max >= 10 * scale->min;
    return decades ? choose_decades(scale, wanted) : choose_linear(scale, wanted);
}
