/* heap_times.h: when the points of a rank's history of memory were taken. */
#ifndef RANKWISE_RUNDIR_RECORDS_HEAP_TIMES_H
#define RANKWISE_RUNDIR_RECORDS_HEAP_TIMES_H

#include "common/growth.h"
#include "rundir/records/records.h"

_Static_assert((int)HEAP_POINTS == (int)GROWTH_MOST_POINTS, "a history is judged whole");

/* They are in order even if HEAP is damaged, or was saved in the middle of a change. */
static inline void heap_times_read(struct growth_times *times, const struct heap_record *heap)
{
    const double LONGEST_S = 1e9;
    uint32_t points = heap->points;
    double wall_s = 0, active_s = 0;
    times->count = points < HEAP_POINTS ? points : HEAP_POINTS;
    for (size_t i = 0; i < times->count; i++) {
        double even_s = (double)i * (double)heap->stride_ns * 1e-9;
        double wall = heap->stride_ns ? even_s : heap->wall_s[i];
        double active = heap->stride_ns ? even_s : heap->active_s[i];
        times->wall_s[i] = wall_s = wall > wall_s && wall < LONGEST_S ? wall : wall_s;
        times->active_s[i] = active_s = active > active_s && active < LONGEST_S ? active : active_s;
        uint32_t steps = i ? heap->steps[i] - heap->steps[i - 1] : heap->steps[0];
        times->steps[i] = (i ? times->steps[i - 1] : 0) + (steps <= INT32_MAX ? steps : 0);
    }
}

#endif
