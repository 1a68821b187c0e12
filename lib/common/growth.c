/* Growth is judged against two clocks. Time is always there, but the program's pace changes with
 * the machine's load. A count of its work does not, but some programs have nothing to count. */
#include "common/growth.h"

#include <stdbool.h>
#include <sys/param.h>

enum { LEAST_RISES = 6, LEAST_LATE_RISES = 3, LEAST_STEPS = 32 };
static const double BRIEF_S = 0.5;

/* The values from the first that is above 0. A point's floor is what is never given back after it,
 * so scratch space drops out. */
struct curve {
    const double *values, *clock;
    size_t first, last;
    double floors[GROWTH_MOST_POINTS];
};

static double clock_at(const struct curve *curve, double part)
{
    return curve->clock[curve->first] * (1 - part) + curve->clock[curve->last] * part;
}

/* The last point that is no later than that PART of the way from the first to the last. */
static size_t point_at(const struct curve *curve, double part)
{
    double at = clock_at(curve, part);
    size_t i = curve->first;
    while (i < curve->last && curve->clock[i + 1] <= at)
        i++;
    return i;
}

static double floor_at(const struct curve *curve, double part)
{
    size_t i = point_at(curve, part);
    if (i == curve->last)
        return curve->floors[i];
    double along =
        (clock_at(curve, part) - curve->clock[i]) / (curve->clock[i + 1] - curve->clock[i]);
    return curve->floors[i] + (curve->floors[i + 1] - curve->floors[i]) * along;
}

static double slope(const struct curve *curve, double from, double to)
{
    return (floor_at(curve, to) - floor_at(curve, from)) / (to - from);
}

/* A leak comes in many steps, of which none makes up most of the second half. */
static bool is_gradual(const struct curve *curve)
{
    double half = floor_at(curve, 0.5), late_gain = curve->floors[curve->last] - half;
    unsigned rises = 0, late_rises = 0;
    for (size_t i = curve->first; i < curve->last; i++) {
        double late = curve->floors[i + 1] - MAX(curve->floors[i], half);
        if (late > 0.6 * late_gain)
            return false;
        rises += curve->floors[i + 1] > curve->floors[i];
        late_rises += late > 0;
    }
    return rises >= LEAST_RISES && late_rises >= LEAST_LATE_RISES;
}

/* Whatever came before, the second half is a straight line. A slow rise on top of a large start may
 * be the tail of a curve that levels off, so it has to be straighter. */
static bool is_straight(const struct curve *curve)
{
    double mean = slope(curve, 0.5, 1);
    double least = mean * (mean > curve->floors[curve->last] / 2 ? 0.3 : 0.75);
    for (int eighth = 4; eighth < 8; eighth++)
        if (!(slope(curve, eighth / 8.0, (eighth + 1) / 8.0) > least))
            return false;
    return true;
}

/* The pace may have changed and paused, but the end keeps a fair part of it. */
static bool keeps_its_pace(const struct curve *curve)
{
    double early = slope(curve, 0.125, 0.75), late = slope(curve, 0.75, 1);
    return late > 0.27 * early && slope(curve, 0.875, 1) > 0.15 * MAX(early, late);
}

/* It has been this high before and given it back, as scratch space does that fills slowly. */
static bool is_refilling(const struct curve *curve)
{
    double base = curve->floors[curve->first], gain = curve->floors[curve->last] - base;
    for (size_t i = curve->first; curve->floors[i] < base + gain / 2; i++)
        if (curve->values[i] - curve->floors[i] > gain * 0.6)
            return true;
    return false;
}

static struct growth measure(const struct curve *curve, const struct growth_times *times)
{
    const double *floors = curve->floors, *at_s = times->active_s, *wall_s = times->wall_s;
    struct growth growth = {
        .first = curve->first, .middle = point_at(curve, 0.5), .last = curve->last};
    while (floors[growth.first + 1] == floors[growth.first])
        growth.first++;
    while (curve->values[growth.last - 1] == floors[growth.last])
        growth.last--;
    growth.middle = MAX(growth.middle, growth.first);
    double rise = floors[growth.last] - floors[growth.middle];
    double active_s = at_s[growth.last] - at_s[growth.middle];
    if (!(active_s > 0))
        return (struct growth){0};
    growth.per_active_s = rise / active_s;
    growth.per_s = rise / MAX(wall_s[growth.last] - wall_s[growth.middle], active_s);
    for (size_t i = growth.first; i < growth.last; i++)
        growth.lasted_s += floors[i + 1] > floors[i] ? at_s[i + 1] - at_s[i] : 0;
    /* What the same line took at start-up is not part of it. */
    growth.gain = MIN(floors[growth.last] - floors[growth.first], 4 * rise);
    return growth;
}

static void find_floors(struct curve *curve)
{
    curve->floors[curve->last] = curve->values[curve->last];
    for (size_t i = curve->last; i-- > curve->first;)
        curve->floors[i] = MIN(curve->values[i], curve->floors[i + 1]);
}

static bool grows(const struct curve *curve)
{
    return clock_at(curve, 1) > clock_at(curve, 0) && is_gradual(curve) &&
           (is_straight(curve) || (keeps_its_pace(curve) && !is_refilling(curve)));
}

/* By its clock, the program did much of its work after the growth had ended. */
static bool has_levelled_off(const struct curve *curve)
{
    unsigned rises = 0;
    for (size_t i = point_at(curve, 0.6); i < curve->last; i++)
        rises += curve->floors[i + 1] > curve->floors[i];
    return rises < 2 || slope(curve, 0.6, 1) < slope(curve, 0.125, 0.6) / 20;
}

static struct growth judge(struct curve *curve, const struct growth_times *times)
{
    if (curve->last - curve->first < LEAST_RISES)
        return (struct growth){0};
    find_floors(curve);
    curve->clock = times->steps;
    if (clock_at(curve, 1) - clock_at(curve, 0) >= LEAST_STEPS) {
        if (has_levelled_off(curve))
            return (struct growth){0};
        /* The steps may be those of start-up, with the real work after them. */
        struct growth growth = grows(curve) ? measure(curve, times) : (struct growth){0};
        double after_s = times->active_s[curve->last] - times->active_s[growth.last];
        if (growth.per_s > 0 && after_s < MAX(growth.lasted_s / 2, BRIEF_S))
            return growth;
    }
    curve->clock = times->active_s;
    return grows(curve) ? measure(curve, times) : (struct growth){0};
}

struct growth growth_of(const struct growth_times *times, const double *values)
{
    struct curve curve = {.values = values};
    while (curve.first < times->count && !(values[curve.first] > 0))
        curve.first++;
    if (curve.first == times->count)
        return (struct growth){0};
    curve.last = times->count - 1;
    struct growth growth = judge(&curve, times);
    if (growth.per_s > 0)
        return growth;
    /* A program may free everything as it ends. */
    size_t top = curve.last;
    while (top > curve.first && values[top - 1] >= values[top])
        top--;
    while (top < curve.last && values[top + 1] == values[top])
        top++;
    const double *at_s = times->active_s;
    if (top == curve.last || at_s[curve.last] - at_s[top] > (at_s[top] - at_s[curve.first]) / 3)
        return growth;
    curve.last = top;
    return judge(&curve, times);
}
