/* Which of a rank's lines kept growing, and whether that was a leak or the loading of its data. */
#include "analysis/tables/heap_lines.h"

#include "rundir/records/heap_times.h"

#include <sys/param.h>

enum { KIB = 1024, MIB = 1 << 20, LEAST_GAIN = 8 * MIB };

/* Leave out the points after the rank began to end, or while it waited for the kernel's kill. */
static void cut_ending(struct growth_times *times, const struct view *view, double end_s)
{
    const double KILL_S = 3;
    const struct heap_record *total = VIEW_RECORDS(view, heap);
    while (times->count && times->wall_s[times->count - 1] > end_s)
        times->count--;
    if (view->rank.state == RANK_EXITED || !times->count)
        return;
    double last_s = times->active_s[times->count - 1];
    double earliest_s = last_s - MAX(last_s / 5, KILL_S);
    for (size_t last = times->count - 1; last && times->active_s[last - 1] >= earliest_s &&
                                         total->live_kib[last] == total->live_kib[last - 1] &&
                                         times->steps[last] == times->steps[last - 1];
         last--)
        times->count = last;
}

/* A container that doubles asks in leaps, and only its resident size shows the steady growth. */
static struct growth growth_by_doubling(const struct heap_line *line,
                                        const struct growth_times *times,
                                        const struct heap_record *total)
{
    double resident[HEAP_POINTS], top = line->asked_peak_bytes;
    if (top < (double)total->resident_kib[times->count - 1] * KIB / 2)
        return (struct growth){0};
    for (size_t i = 0; i < times->count; i++)
        resident[i] = (double)total->resident_kib[i] * KIB;
    struct growth growth = growth_of(times, resident);
    double last = line->history[growth.last], middle = line->history[growth.middle];
    bool explains = last > resident[growth.last] / 2 && middle > 0 && last >= 1.9 * middle;
    growth.gain = MIN(growth.gain, last);
    return explains ? growth : (struct growth){0};
}

/* Loading data goes as fast as the kernel hands out pages, and the program does little else.
 * The last rise may have been noticed only after the loading had ended. */
static bool was_iterating(const struct growth_times *times, const struct growth *growth)
{
    enum { MANY_STEPS = 8, LOADING_BYTES_PER_S = 300 * MIB };
    return growth->per_active_s < LOADING_BYTES_PER_S ||
           times->steps[growth->last - 1] - times->steps[growth->middle] >= MANY_STEPS;
}

/* Did it take up only the last phase of the run, with more than start-up before it? */
static bool began_late(const struct growth_times *times, const struct growth *growth)
{
    const double START_UP_S = 60, BRIEF_S = 0.5, MANY_STEPS = 16;
    double excess_s = times->active_s[growth->last] - 4 * growth->lasted_s;
    double steps = times->steps[growth->last] - times->steps[growth->first];
    return excess_s > (growth->lasted_s > BRIEF_S ? START_UP_S : 0) &&
           steps < MAX(MANY_STEPS, times->steps[growth->first]);
}

static void judge(struct heap_line *line, const struct view *view, const struct growth_times *times,
                  struct rank_memory *memory)
{
    const double LONG_S = 60;
    struct growth growth = growth_of(times, line->history);
    if (!(growth.per_s > 0))
        growth = growth_by_doubling(line, times, VIEW_RECORDS(view, heap));
    if (!growth.last || growth.gain < LEAST_GAIN || !was_iterating(times, &growth))
        return;
    bool is_late = began_late(times, &growth);
    if (is_late && growth.lasted_s < LONG_S)
        return;
    line->bytes_per_s = growth.per_s;
    if (growth.per_s > memory->leak.bytes_per_s)
        memory->leak = (struct heap_leak){heap_holder_of(line), (float)growth.per_s,
                                          (float)growth.gain, is_late};
}

void heap_find_growth(const struct view *view, double end_s, struct heap_line *lines, size_t count,
                      struct rank_memory *memory)
{
    const struct heap_record *total = VIEW_RECORDS(view, heap);
    struct growth_times times;
    times.count = 0;
    for (struct heap_line *line = lines; line < lines + count; line++) {
        if (!line->where || !line->has_history || line->asked_peak_bytes < LEAST_GAIN)
            continue;
        if (!times.count) {
            heap_times_read(&times, total);
            cut_ending(&times, view, end_s);
        }
        if (!times.count)
            return;
        memory->settled_bytes = (double)total->resident_kib[times.count - 1] * KIB;
        judge(line, view, &times, memory);
    }
}
