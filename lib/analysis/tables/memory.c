/* Memory over time. The longest rank is not known until the end, so the step doubles as needed. */
#include "analysis/tables/merger.h"

#include <string.h>

static const double first_step_s = 1.0 / 128;

static void double_step(struct memory_curve *curve)
{
    enum { HALF = MEMORY_POINTS / 2 };
    for (size_t i = 1; i < HALF; i++)
        curve->bytes[i] = curve->bytes[2 * i];
    memset(curve->bytes + HALF, 0, HALF * sizeof *curve->bytes);
    curve->count = (curve->count + 1) / 2;
    curve->step_s *= 2;
}

static double time_of(const struct view *view, const struct memory_record *reading)
{
    return view_wall_seconds(view) - view_seconds_since(view, reading->ticks);
}

void merge_memory(struct merger *merger)
{
    const struct view *view = merger->view;
    struct memory_curve *curve = &merger->profile->memory;
    double wall_s = merger->row->wall_s;
    if (VIEW_COUNT(view, memory) == 0)
        return;
    if (curve->step_s == 0)
        curve->step_s = first_step_s;
    while (wall_s >= curve->step_s * MEMORY_POINTS)
        double_step(curve);

    /* Between two readings the memory is taken to change evenly; a rank starts with none. */
    size_t point = 0;
    double last_s = 0, last_bytes = 0;
    VIEW_EACH (view, memory, reading) {
        double time_s = time_of(view, reading), bytes = (double)reading->bytes;
        if (bytes == 0 || time_s <= last_s)
            continue;
        double slope = (bytes - last_bytes) / (time_s - last_s);
        for (double at_s; (at_s = (double)point * curve->step_s) <= time_s; point++)
            spread_add(&curve->bytes[point], merger->rank, last_bytes + slope * (at_s - last_s));
        last_s = time_s;
        last_bytes = bytes;
    }
    for (; last_bytes > 0 && (double)point * curve->step_s <= wall_s; point++)
        spread_add(&curve->bytes[point], merger->rank, last_bytes);
    curve->count = point > curve->count ? point : curve->count;
}

void merge_memory_end(struct merger *merger)
{
    struct memory_curve *curve = &merger->profile->memory;
    for (size_t i = 0; i < curve->count; i++)
        spread_end(&curve->bytes[i], 0);
}
