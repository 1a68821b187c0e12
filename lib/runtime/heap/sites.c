#include "runtime/heap/sites.h"

#include "common/sigsafe/clock.h"

#include <errno.h>

struct heap_record *sites_total;
uint64_t sites_peak_sum, sites_large_frees;
static uint16_t site_of_path[UINT16_MAX + 1];

static uint16_t add_site(struct segment *segment, uint16_t path)
{
    struct heap_site_record *site = SEGMENT_ADD(segment, heap_site);
    uint16_t id = site ? (uint16_t)SEGMENT_ID(segment, heap_site, site) : site_of_path[0];
    if (site)
        site->path = path;
    /* Two threads may each make one. Readers add them up. */
    __atomic_store_n(&site_of_path[path], id, __ATOMIC_RELEASE);
    return id;
}

bool sites_prepare(void)
{
    static bool claimed;
    struct segment *segment = recorder_segment;
    if (!segment || sites_total || __atomic_exchange_n(&claimed, true, __ATOMIC_ACQ_REL))
        return segment && sites_total;
    int saved = errno;
    segment_reach(segment, TABLE_heap_failure, 0);
    segment_reach(segment, TABLE_callpath, 0);
    if (add_site(segment, 0))
        __atomic_store_n(&sites_total, SEGMENT_ADD(segment, heap), __ATOMIC_RELEASE);
    errno = saved;
    return sites_total;
}

uint16_t sites_of_path(uint16_t path)
{
    if (UNLIKELY(!sites_total) && !sites_prepare())
        return 0;
    uint16_t id = __atomic_load_n(&site_of_path[path], __ATOMIC_ACQUIRE);
    return id ? id : add_site(recorder_segment, path);
}

void sites_count(uint16_t id, int64_t bytes)
{
    struct heap_site_record *site = &SEGMENT_RECORDS(recorder_segment, heap_site)[id - 1];
    uint64_t live = __atomic_add_fetch(&site->live_bytes, bytes, __ATOMIC_RELAXED);
    uint64_t peak = site->peak_bytes;
    if (bytes > 0 && live > peak) {
        site->peak_bytes = live;
        sites_peak_sum += live - peak;
    }
}

void sites_note_damage(struct heap_damage_record damage)
{
    if (!recorder_is_this_process())
        return;
    int saved = errno;
    struct heap_damage_record *record = SEGMENT_ADD(recorder_segment, heap_damage);
    damage.ticks = clock_ticks();
    if (record)
        *record = damage;
    errno = saved;
}
