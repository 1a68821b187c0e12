/* Pages are mapped through libc, since an MPI that registers memory has to hear of them going. */
#include "runtime/heap/guard.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/hash.h"
#include "common/sigsafe/safe_text.h"
#include "runtime/heap/count.h"
#include "runtime/heap/origins.h"
#include "runtime/heap/sites.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum { ALIGNMENT = 16, GROUPS = 1024, QUARANTINE = 4096 };

static struct heap_guard_record *tally;
static int32_t live, most_live, live_in_group[GROUPS];
static uint32_t made_in_group[GROUPS];
static int64_t started_ns, spent_ns;
static uintptr_t quarantine[QUARANTINE];
static uint64_t quarantine_in, quarantine_out, quarantine_bytes, most_quarantine_bytes;
static RECORDER_TLS bool is_mapping; /* MPI's hooks on mmap may allocate */

void guard_start(void)
{
    enum { USUAL_MAP_COUNT = 65530, MAPPINGS_A_BLOCK = 2, MOST_BLOCKS = 1 << 16 };
    char text[32];
    struct rlimit space;
    safe_read_proc(getpid(), "root/proc/sys/vm/max_map_count", text, sizeof text);
    int64_t mappings = safe_number(text) > 0 ? safe_number(text) : USUAL_MAP_COUNT;
    /* Half of the kernel's limit is left to the program. */
    most_live = (int32_t)MIN((mappings / 2 - QUARANTINE) / MAPPINGS_A_BLOCK, MOST_BLOCKS);
    getrlimit(RLIMIT_AS, &space);
    most_quarantine_bytes = MIN(space.rlim_cur / 16, 64ULL << 30);
    guard_page = (size_t)getpagesize();
    started_ns = clock_ns(CLOCK_MONOTONIC);
    tally = SEGMENT_ADD(recorder_segment, heap_guard);
    guard_is_on = tally;
    count_slowly();
}

static void unmap(uintptr_t start, size_t size)
{
    struct range pages = guard_pages_of(start, size);
    munmap((void *)(pages.low - guard_page), pages.high - pages.low + 2 * guard_page);
}

/* Guarding gets a share of the run's time and of the kernel's mappings. When they run short, large
 * blocks come first, and those of a caller that has had few. */
static bool can_afford(size_t size, unsigned group, int64_t now)
{
    enum { FEW = 64, ALLOWANCE_NS = 200000000 };
    bool is_favoured = size >= guard_page || made_in_group[group] < FEW;
    if (!is_favoured && (live >= most_live / 2 || live_in_group[group] >= most_live / 8))
        return false;
    return live < most_live &&
           (made_in_group[group] < FEW ||
            spent_ns < ALLOWANCE_NS + (now - started_ns) / (is_favoured ? 3 : 4));
}

/* The program pays for fresh pages too, as it first touches them. */
static void pay(int64_t since_ns, size_t fresh_bytes)
{
    enum { NS_A_PAGE = 1000, MOST_NS = 100000, MAPPED_ANYWAY = 32 << 20 };
    int64_t pages = fresh_bytes < MAPPED_ANYWAY ? (int64_t)(fresh_bytes / guard_page) : 0;
    __atomic_fetch_add(&spent_ns,
                       MIN(clock_ns(CLOCK_MONOTONIC) - since_ns, MOST_NS) + pages * NS_A_PAGE,
                       __ATOMIC_RELAXED);
}

static char *map(size_t size, size_t alignment)
{
    size_t padded = roundup(size, alignment), inside = roundup(padded, guard_page);
    char *outside =
        mmap(NULL, inside + 2 * guard_page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (outside == MAP_FAILED)
        return NULL;
    char *start = outside + guard_page + inside - padded;
    if (mprotect(outside + guard_page, inside, PROT_READ | PROT_WRITE) < 0) {
        unmap((uintptr_t)start, size);
        return NULL;
    }
    size_t front = MIN(inside - padded, FRONT_MARGIN);
    memset(start - front, MARGIN_BYTE, front);
    memset(start + size, MARGIN_BYTE, padded - size);
    return start;
}

void *guard_allocate(size_t size, size_t alignment, uintptr_t caller)
{
    alignment = MAX(alignment, ALIGNMENT);
    if (!count_is_on || !size || size > PTRDIFF_MAX / 2 || alignment > guard_page ||
        !powerof2(alignment) || is_mapping || recorder_inside || recorder_library_depth ||
        recorder_in_helper)
        return NULL;
    int saved = errno;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    uint16_t group = hash_number(caller, (uintptr_t)__builtin_frame_address(0) << 16) % GROUPS;
    is_mapping = true;
    char *start = can_afford(size, group, now) ? map(size, alignment) : NULL;
    if (start && !blocks_add((uintptr_t)start, &(struct block){.size = size,
                                                               .path = origins_take_path(),
                                                               .flags = BLOCK_GUARDED,
                                                               .guard_group = group})) {
        unmap((uintptr_t)start, size);
        start = NULL;
    }
    is_mapping = false;
    __atomic_fetch_add(start ? &tally->guarded : &tally->unguarded, 1, __ATOMIC_RELAXED);
    if (start) {
        __atomic_fetch_add(&live, 1, __ATOMIC_RELAXED);
        __atomic_fetch_add(&live_in_group[group], 1, __ATOMIC_RELAXED);
        made_in_group[group]++;
        pay(now, size);
    }
    errno = saved;
    return start ? count_new(start, size, caller, BLOCK_GUARDED) : NULL;
}

void guard_check(void *memory, const struct block *block)
{
    bool is_freed = block->flags & BLOCK_FREED;
    int64_t offset = is_freed ? 0 : guard_find_written_margin((uintptr_t)memory, block->size);
    if (!is_freed && !offset)
        return;
    guard_note(is_freed ? HEAP_FREED_TWICE : HEAP_MARGIN_WRITTEN, block, offset);
    recorder_warn("--guard-heap", is_freed ? "a block is freed for the second time"
                                           : "a block that is being freed has been overrun");
    abort();
}

static void release(uintptr_t start)
{
    struct block block;
    if (!blocks_take(start, &block))
        return;
    __atomic_fetch_sub(&quarantine_bytes, block.size, __ATOMIC_RELAXED);
    unmap(start, block.size);
}

static uintptr_t swap_in_quarantine(uint64_t place, uintptr_t start)
{
    return __atomic_exchange_n(&quarantine[place % QUARANTINE], start, __ATOMIC_ACQ_REL);
}

static void keep_in_quarantine(uintptr_t start, size_t size)
{
    __atomic_fetch_add(&quarantine_bytes, size, __ATOMIC_RELAXED);
    uint64_t place = __atomic_fetch_add(&quarantine_in, 1, __ATOMIC_RELAXED);
    release(swap_in_quarantine(place, start));
    uint64_t oldest = MAX(quarantine_out, place - MIN(place, QUARANTINE - 1));
    for (; quarantine_bytes > most_quarantine_bytes && oldest <= place; quarantine_out = ++oldest)
        release(swap_in_quarantine(oldest, 0));
}

void guard_free(void *memory, struct block *block)
{
    int saved = errno;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    uintptr_t start = (uintptr_t)memory;
    guard_check(memory, block);
    count_release(start, block);
    block->freed_path = origins_take_path();
    __atomic_fetch_or(&block->flags, BLOCK_FREED, __ATOMIC_RELEASE);
    __atomic_fetch_sub(&live, 1, __ATOMIC_RELAXED);
    __atomic_fetch_sub(&live_in_group[block->guard_group], 1, __ATOMIC_RELAXED);

    bool was_mapping = is_mapping;
    is_mapping = true;
    struct range pages = guard_pages_of(start, block->size);
    madvise((void *)pages.low, pages.high - pages.low, MADV_DONTNEED);
    /* Mapped afresh, it merges with its neighbours, and is no longer committed memory. */
    (void)!mmap((void *)pages.low, pages.high - pages.low, PROT_NONE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    keep_in_quarantine(start, block->size);
    is_mapping = was_mapping;
    pay(now, 0);
    errno = saved;
}
