#include "runtime/heap/history.h"

#include "common/sigsafe/clock.h"
#include "rundir/records/mpi_calls.h"

#include <string.h>
#include <sys/param.h>

enum { KIB = 1024, MIB = 1 << 20, STEPS_TO_DOUBLE = 48 };

int64_t heap_look_due_ns;
uint64_t history_next_sum = MIB;
static int64_t age_ns, stopped_ns, main_queued_ns;
static float peak_sums[HEAP_POINTS];

/* A process cannot see that it is stopped, but its watcher oversleeps and it uses no CPU time. */
static void note_stop(int64_t now_ns)
{
    enum { SLACK_NS = 10000000 };
    static int64_t last_ns, last_cpu_ns;
    int64_t due_ns = __atomic_load_n(&heap_look_due_ns, __ATOMIC_RELAXED);
    int64_t cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    int64_t idle_ns = now_ns - last_ns - (cpu_ns - last_cpu_ns);
    if (due_ns && now_ns - due_ns > SLACK_NS && idle_ns > 0)
        stopped_ns += MIN(now_ns - due_ns - SLACK_NS, idle_ns);
    last_ns = now_ns;
    last_cpu_ns = cpu_ns;
}

bool history_advance(const struct heap_record *total, int64_t now_ns)
{
    const float SOONEST_S = 0.01F;
    note_stop(now_ns);
    age_ns = MAX(now_ns - recorder_segment->rank.start.monotonic_ns, 0);
    uint32_t last = MIN(total->points, HEAP_POINTS);
    return !last-- || (float)age_ns * 1e-9F - total->wall_s[last] >=
                          MAX(SOONEST_S, total->active_s[last] / HEAP_POINTS);
}

void history_note_queueing(int64_t queued_ns)
{
    main_queued_ns = MAX(main_queued_ns, queued_ns);
}

/* The point whose neighbours are closest, in time, steps and growth. The first and the last stay.
 */
static unsigned least_needed(const struct heap_record *total)
{
    float per_s = 2 / MAX(total->active_s[HEAP_POINTS - 1], 1e-6F);
    float per_byte = 1 / MAX(peak_sums[HEAP_POINTS - 1], 1), least = 0;
    float per_step = 1 / ((float)total->steps[HEAP_POINTS - 1] + HEAP_POINTS);
    unsigned found = 0;
    for (unsigned i = 1; i < HEAP_POINTS - 1; i++) {
        float gap = (total->active_s[i + 1] - total->active_s[i - 1]) * per_s +
                    (float)(total->steps[i + 1] - total->steps[i - 1]) * per_step +
                    (peak_sums[i + 1] - peak_sums[i - 1]) * per_byte;
        if (!found || gap < least) {
            found = i;
            least = gap;
        }
    }
    return found;
}

#define DROP(series, at)                                                                           \
    memmove(&(series)[at], &(series)[(at) + 1], (HEAP_POINTS - 1 - (at)) * sizeof *(series))

static void drop_point(struct heap_record *total, unsigned at)
{
    DROP(peak_sums, at);
    DROP(total->wall_s, at);
    DROP(total->active_s, at);
    DROP(total->steps, at);
    DROP(total->live_kib, at);
    DROP(total->resident_kib, at);
    for (uint32_t i = 0; i < segment_count(recorder_segment, TABLE_heap_trend); i++)
        DROP(SEGMENT_RECORDS(recorder_segment, heap_trend)[i].live_kib, at);
}

static uint32_t in_kib(uint64_t bytes)
{
    return (uint32_t)MIN(bytes / KIB, UINT32_MAX);
}

/* Polls would count the time spent waiting. */
static uint32_t count_steps(void)
{
    const struct mpi_record *records = SEGMENT_RECORDS(recorder_segment, mpi);
    uint64_t steps = sites_large_frees;
    for (uint32_t i = 0; i < segment_count(recorder_segment, TABLE_mpi); i++)
        if (!(mpi_call_info(records[i].call)->traits & IS_POLL))
            steps += records[i].calls;
    return (uint32_t)steps;
}

static void extend_trend(struct heap_site_record *site, unsigned at)
{
    struct segment *segment = recorder_segment;
    struct heap_trend_record *trend;
    if (!site->trend && site->live_bytes >= MIB &&
        segment_count(segment, TABLE_heap_trend) < segment_capacity(segment, TABLE_heap_trend) &&
        (trend = SEGMENT_ADD(segment, heap_trend)))
        site->trend = SEGMENT_ID(segment, heap_trend, trend);
    struct heap_trend_record *trends = SEGMENT_RECORDS(segment, heap_trend);
    if (site->trend && site->trend <= segment_count(segment, TABLE_heap_trend))
        trends[site->trend - 1].live_kib[at] = in_kib(site->live_bytes);
}

void history_add_point(struct heap_record *total)
{
    uint64_t sum = sites_peak_sum, live = 0;
    history_next_sum = sum + MAX(MIB, sum / STEPS_TO_DOUBLE);
    unsigned at = MIN(total->points, HEAP_POINTS - 1);
    if (total->points >= HEAP_POINTS)
        drop_point(total, least_needed(total));
    EACH_SITE (site) {
        live += site->live_bytes;
        extend_trend(site, at);
    }
    float active_s = (float)(age_ns - stopped_ns - main_queued_ns) * 1e-9F;
    peak_sums[at] = (float)sum;
    total->wall_s[at] = (float)age_ns * 1e-9F;
    total->active_s[at] = MAX(active_s, at ? total->active_s[at - 1] : 0);
    total->steps[at] = count_steps();
    total->live_kib[at] = in_kib(total->live_bytes = live);
    total->resident_kib[at] = in_kib(total->private_bytes + total->shared_bytes);
    total->points = at + 1;
}
