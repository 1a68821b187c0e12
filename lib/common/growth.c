#include "common/growth.h"

#include <math.h>

enum { STEPS = 4, LEAST_VALUES = 2 * STEPS };

/* What is never given back after AT, which may lie between two values. */
static double floor_at(const double *values, size_t count, double at)
{
    size_t before = (size_t)at;
    double next = INFINITY;
    for (size_t i = before + 1; i < count; i++)
        next = fmin(next, values[i]);
    double here = fmin(values[before], next);
    return isinf(next) ? here : here + (next - here) * (at - (double)before);
}

/* Each quarter of the second half has to add its share. A slow rise on top of a large start may be
 * the tail of a curve that levels off, so it has to be straighter. */
struct growth growth_of(const double *values, size_t count)
{
    struct growth growth = {0};
    while (growth.first < count && !(values[growth.first] > 0))
        growth.first++;
    if (count - growth.first < LEAST_VALUES)
        return growth;
    double last = (double)count - 1, span = (last - (double)growth.first) / 2, floors[STEPS + 1];
    for (int i = 0; i <= STEPS; i++)
        floors[i] = floor_at(values, count, last - span + span * i / STEPS);
    double rise = floors[STEPS] - floors[0];
    double least_step = (rise > floors[STEPS] / 4 ? 0.3 : 0.75) * rise / STEPS;
    for (int i = 0; i < STEPS; i++)
        if (!(floors[i + 1] - floors[i] > least_step))
            return growth;
    growth.rate = rise / span;
    return growth;
}
