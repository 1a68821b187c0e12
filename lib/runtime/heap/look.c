#include "runtime/heap/look.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/safe_text.h"
#include "runtime/heap/history.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { KIB = 1024, WINDOW_PAGES = 256 };

/* One thread looks at a time. The rest is that thread's. */
static bool looking;
static uint64_t untouched[HEAP_SITES];
static char status[4096];
static int64_t failed_ns;

/* By bare system calls, since malloc must not become a cancellation point. */
static void read_proc(const char *path)
{
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    long size = fd < 0 ? 0 : syscall(SYS_read, fd, status, sizeof status - 1);
    status[MAX(size, 0)] = '\0';
    if (fd >= 0)
        syscall(SYS_close, fd);
}

static uint64_t status_bytes(const char *label)
{
    const char *found = strstr(status, label);
    int64_t kib = found ? safe_number(found + strlen(label)) : 0;
    return kib > 0 ? (uint64_t)kib * KIB : 0;
}

/* A huge block is judged by evenly spread windows. One that is no longer mapped has nothing. */
static uint64_t bytes_not_in_memory(uintptr_t start, uint64_t size, unsigned most_windows)
{
    unsigned char present[WINDOW_PAGES];
    uint64_t page = (uint64_t)getpagesize(), first = start / page;
    uint64_t pages = (start + size - 1) / page - first + 1, seen = 0, absent = 0;
    uint64_t step = MAX(WINDOW_PAGES, howmany(pages, most_windows));
    for (uint64_t at = 0; at < pages; at += step) {
        uint64_t count = MIN(WINDOW_PAGES, pages - at);
        bool mapped = syscall(SYS_mincore, (first + at) * page, count * page, present) == 0;
        for (uint64_t i = 0; i < count; i++)
            absent += !mapped || !(present[i] & 1);
        seen += count;
    }
    if (absent == seen)
        return size;
    uint64_t estimate = pages * absent / MAX(seen, 1) * page;
    return MIN(size, estimate);
}

static void look_at_block(uintptr_t start, struct block *entry, void *unused)
{
    (void)unused;
    struct block block = *entry;
    if (block.size < HEAP_LARGE || (block.flags & (BLOCK_COUNTED | BLOCK_TOUCHED)) != BLOCK_COUNTED)
        return;
    enum { MOST_WINDOWS = 1024 };
    uint64_t absent = bytes_not_in_memory(start, block.size, MOST_WINDOWS);
    untouched[(block.site - 1U) % HEAP_SITES] += absent;
    if (!absent && blocks_find(start) == entry)
        __atomic_fetch_or(&entry->flags, BLOCK_TOUCHED, __ATOMIC_RELAXED);
}

static void note_peak(struct heap_site_record *site, uint64_t live, uint64_t resident)
{
    site->peak_looked_bytes = MAX(site->peak_looked_bytes, live);
    site->peak_resident_bytes = MAX(site->peak_resident_bytes, resident);
}

void look_at_leaving_block(uintptr_t start, const struct block *block)
{
    enum { FEW_WINDOWS = 32 };
    int saved = errno;
    note_peak(&SEGMENT_RECORDS(recorder_segment, heap_site)[block->site - 1], block->size,
              block->size - bytes_not_in_memory(start, block->size, FEW_WINDOWS));
    errno = saved;
}

static void measure(struct heap_record *total)
{
    EACH_SITE (site)
        site->looked_bytes = site->live_bytes;
    blocks_visit(look_at_block, NULL);
    uint64_t *absent = untouched;
    EACH_SITE (site) {
        uint64_t live = MIN(site->looked_bytes, site->live_bytes);
        site->looked_bytes = live;
        site->resident_bytes = live - MIN(live, *absent);
        note_peak(site, live, site->resident_bytes);
        *absent++ = 0;
    }
    total->looked = clock_ticks();
}

static void measure_process(struct heap_record *total)
{
    read_proc("/proc/self/status");
    if (!*status)
        return;
    total->private_bytes = status_bytes("\nRssAnon:");
    total->shared_bytes = status_bytes("\nRssShmem:");
    total->file_bytes = status_bytes("\nRssFile:");
    total->stack_bytes = status_bytes("\nVmStk:");
}

static void look(struct heap_record *total, bool urgent)
{
    enum { REST_PER_NS_SPENT = 2000, LONGEST_REST_PER_AGE = 4 };
    static int64_t resting_until_ns;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    int64_t age_ns = MAX(now - recorder_segment->rank.start.monotonic_ns, 0);
    bool is_due = history_advance(total, now) || urgent;
    bool is_rested = urgent || now >= resting_until_ns;
    if (is_due) {
        read_proc("/proc/self/schedstat");
        history_note_queueing(safe_number(strchr(status, ' ')));
    }
    if (is_due || is_rested)
        measure_process(total);
    if (is_due)
        history_add_point(total);
    if (is_rested) {
        int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        measure(total);
        int64_t spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
        resting_until_ns = now + MIN(spent_ns * REST_PER_NS_SPENT, age_ns / LONGEST_REST_PER_AGE);
    }
}

/* A last look waits a little for another thread's, which may have begun too early. */
static bool begin_looking(bool urgent)
{
    enum { PAUSE_NS = 1000000, MOST_PAUSES = 200 };
    if (!sites_total || !recorder_is_this_process())
        return false;
    for (int pauses = 0; __atomic_exchange_n(&looking, true, __ATOMIC_ACQUIRE); pauses++) {
        if (!urgent || pauses == MOST_PAUSES)
            return false;
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    }
    return true;
}

void look_at_heap(bool urgent)
{
    int saved = errno;
    if (begin_looking(urgent)) {
        look(sites_total, urgent);
        __atomic_store_n(&looking, false, __ATOMIC_RELEASE);
    }
    errno = saved;
}

void look_at_growth(void)
{
    int saved = errno;
    if (begin_looking(false)) {
        history_advance(sites_total, clock_ns(CLOCK_MONOTONIC));
        history_add_point(sites_total);
        __atomic_store_n(&looking, false, __ATOMIC_RELEASE);
    }
    errno = saved;
}

bool look_failure_is_news(uint64_t bytes)
{
    enum { ECHO_NS = 1000000000 };
    if (!sites_prepare() || !recorder_is_this_process())
        return false;
    if (!segment_count(recorder_segment, TABLE_heap_failure) ||
        clock_ns(CLOCK_MONOTONIC) - failed_ns > ECHO_NS)
        return true;
    uint64_t then = 0, now = 0;
    EACH_SITE (site) {
        then += site->failure_bytes;
        now += site->live_bytes;
    }
    return now > then + then / 8 ||
           bytes / 2 > SEGMENT_RECORDS(recorder_segment, heap_failure)->bytes;
}

static void note_limit(struct heap_failure_record *failure)
{
    struct rlimit all = {RLIM_INFINITY, RLIM_INFINITY}, data = all;
    syscall(SYS_prlimit64, 0, RLIMIT_AS, NULL, &all);
    syscall(SYS_prlimit64, 0, RLIMIT_DATA, NULL, &data);
    uint64_t limit = MIN(all.rlim_cur, data.rlim_cur);
    failure->is_data_limit = data.rlim_cur < all.rlim_cur;
    failure->address_limit = limit == RLIM_INFINITY ? 0 : limit;
    failure->address_bytes = status_bytes(failure->is_data_limit ? "\nVmData:" : "\nVmSize:");
}

void look_at_failure(uint64_t bytes, uint16_t path)
{
    int saved = errno;
    struct segment *segment = recorder_segment;
    struct heap_failure_record *failure = segment_count(segment, TABLE_heap_failure)
                                              ? SEGMENT_RECORDS(segment, heap_failure)
                                              : SEGMENT_ADD(segment, heap_failure);
    if (failure) {
        failed_ns = clock_ns(CLOCK_MONOTONIC);
        EACH_SITE (site)
            site->failure_bytes = site->live_bytes;
        look_at_heap(true);
        *failure =
            (struct heap_failure_record){.ticks = clock_ticks(), .bytes = bytes, .path = path};
        note_limit(failure);
    }
    errno = saved;
}
