#include "runtime/heap/count.h"

#include "runtime/core/in_call.h"
#include "runtime/heap/guard_damage.h"
#include "runtime/heap/history.h"
#include "runtime/heap/look.h"
#include "runtime/heap/origins.h"
#include "runtime/heap/sites.h"
#include "runtime/unwind/callpath.h"
#include "runtime/unwind/modules.h"

#include <pthread.h>
#include <sys/param.h>

/* Gaps are kept in an odd unit, so that they do not keep step with blocks of round sizes. */
enum { GAP_UNIT = 17, LEAST_GAP = 32 << 10, CALM_GAP = 256 << 10, MOST_GAP = 704 << 10 };
enum { SAMPLES_WANTED = 4096, FIRST_SPARES = 512, MORE_SPARES = 32, MOST_SPARES = 1024 };

RECORDER_TLS int32_t count_left[STREAMS];
bool count_is_on;
size_t count_quick_limit;

static RECORDER_TLS uint16_t gaps[STREAMS]; /* what each count started from */
static RECORDER_TLS bool is_forking;
static bool always_slow, knows_all;
static int32_t left_to_know = 10000; /* small blocks, while knows_all */
static int32_t spares_allowed = FIRST_SPARES, spares_live;
static void (*free_listener)(const struct heap_block *block);

static void choose_limit(void)
{
    count_quick_limit =
        count_is_on && !always_slow && !knows_all && spares_allowed <= 0 ? HEAP_LARGE : 0;
}

/* Other libraries' fork handlers run in the child before the runtime has stopped there. */
static bool is_counting(void)
{
    return count_is_on && (LIKELY(!is_forking) || recorder_is_this_process());
}

static bool is_library_at_work(void)
{
    return recorder_library_depth || recorder_in_helper;
}

static uint16_t draw_gap(bool is_growing)
{
    uint64_t mean = MAX(sites_total ? sites_total->live_bytes / SAMPLES_WANTED : 0,
                        is_growing && !is_library_at_work() ? LEAST_GAP : CALM_GAP);
    mean = MIN(mean, MOST_GAP) / GAP_UNIT;
    return (uint16_t)(mean / 2 + (origins_random() * mean >> 32));
}

/* A sample stands for the gaps that end in it. Returns 0 if none does. */
static uint32_t weigh(unsigned stream, size_t size)
{
    uint32_t weight = 0;
    for (count_left[stream] -= (int32_t)size; count_left[stream] < 0;) {
        weight += gaps[stream] * GAP_UNIT;
        gaps[stream] = draw_gap(true);
        count_left[stream] += gaps[stream] * GAP_UNIT;
    }
    return weight;
}

/* Temporaries hold little, so a stream that has had only those of late is sampled less. */
static void adapt_gap(unsigned stream, bool is_growing)
{
    enum { SAMPLES_AFTER_GROWTH = 8 };
    static RECORDER_TLS uint8_t still_close[STREAMS];
    if (is_growing)
        still_close[stream] = SAMPLES_AFTER_GROWTH;
    else if (still_close[stream])
        still_close[stream]--;
    uint16_t gap = still_close[stream] ? 0 : draw_gap(false);
    if (gap > gaps[stream]) {
        count_left[stream] += (gap - gaps[stream]) * GAP_UNIT;
        gaps[stream] = gap;
    }
}

static bool take_spare(void)
{
    if (spares_allowed <= 0 || is_library_at_work() || mpi_in_call())
        return false;
    if (__atomic_sub_fetch(&spares_allowed, 1, __ATOMIC_RELAXED) <= 0)
        choose_limit();
    return true;
}

/* A temporary mostly gets an address that this thread has just freed, and that has no entry. */
static uintptr_t *freed_lately(uintptr_t start)
{
    enum { REMEMBERED = 7 };
    static RECORDER_TLS uintptr_t starts[REMEMBERED];
    return &starts[start % REMEMBERED];
}

static void enter(uintptr_t start, const struct block *block)
{
    if (block->flags & BLOCK_COUNTED)
        sites_count(block->site, (int64_t)block_weight(block));
    if (block->flags & BLOCK_SPARE)
        __atomic_fetch_add(&spares_live, 1, __ATOMIC_RELAXED);
    if (block->size >= HEAP_LARGE || knows_all)
        blocks_index(start, block->size);
}

static void leave(uintptr_t start, const struct block *block)
{
    enum { WORTH_A_LOOK = 32 << 20 };
    if (block->flags & BLOCK_COUNTED && is_counting()) {
        if (block->size >= WORTH_A_LOOK && !(block->flags & BLOCK_TOUCHED))
            look_at_leaving_block(start, block);
        sites_count(block->site, -(int64_t)block_weight(block));
        if (block->size >= HEAP_LARGE && !is_library_at_work())
            sites_large_frees++;
        if (!(block->flags & BLOCK_GUARDED))
            origins_leave(start, block);
    }
    if (block->flags & BLOCK_SPARE)
        __atomic_fetch_sub(&spares_live, 1, __ATOMIC_RELAXED);
}

void *count_new(void *memory, size_t size, uintptr_t caller, enum block_flag kind)
{
    if (UNLIKELY(!memory))
        return count_failure(size);
    if (recorder_inside || !is_counting())
        return memory;
    uintptr_t start = (uintptr_t)memory;
    unsigned stream = count_stream(size, caller);
    struct block fresh = {.size = size, .flags = kind}, stale;
    struct block *block = kind == BLOCK_GUARDED ? blocks_find(start) : &fresh;
    bool is_small = size < HEAP_LARGE;
    if (!is_small || (block->weight = weigh(stream, size))) {
        bool is_growing = kind == BLOCK_GUARDED || origins_enter(start, block, caller);
        if (is_small)
            adapt_gap(stream, is_growing);
        if ((block->site = sites_of_path(block->path)))
            block->flags |= BLOCK_COUNTED;
    } else if (kind != BLOCK_GUARDED) {
        bool is_wanted = knows_all && !is_library_at_work();
        if (!is_wanted && !take_spare())
            return memory;
        if (is_wanted && __atomic_sub_fetch(&left_to_know, 1, __ATOMIC_RELAXED) == 0) {
            knows_all = false;
            choose_limit();
        }
        block->flags |= BLOCK_SPARE;
        block->caller = caller;
    }
    /* An entry is left behind if its block was freed by a way that passes us by. */
    if (*freed_lately(start) == start)
        *freed_lately(start) = 0;
    else if (kind != BLOCK_GUARDED && blocks_take(start, &stale))
        leave(start, &stale);
    if (kind == BLOCK_GUARDED || blocks_add(start, block))
        enter(start, block);
    if (sites_peak_sum >= history_next_sum)
        look_at_growth();
    return memory;
}

void *count_failure(size_t size)
{
    if (size && !recorder_inside && is_counting() && look_failure_is_news(size))
        look_at_failure(size, origins_take_path());
    return NULL;
}

static void tell_listener(uintptr_t start, const struct block *block)
{
    if (free_listener && is_counting())
        free_listener(&(struct heap_block){start, block->size, block->path});
}

bool count_forget(const void *memory, struct block *block)
{
    if (!blocks_take((uintptr_t)memory, block)) {
        if (!guard_is_on && blocks_may_have(memory))
            blocks_tidy_filter((uintptr_t)memory);
        return false;
    }
    *freed_lately((uintptr_t)memory) = (uintptr_t)memory;
    if (!(block->flags & BLOCK_MAPPED))
        tell_listener((uintptr_t)memory, block);
    leave((uintptr_t)memory, block);
    return true;
}

void count_release(uintptr_t start, struct block *block)
{
    tell_listener(start, block);
    leave(start, block);
    __atomic_fetch_and(&block->flags, ~BLOCK_COUNTED, __ATOMIC_RELAXED);
}

void count_restore(uintptr_t start, const struct block *block)
{
    *freed_lately(start) = 0;
    if (is_counting() && blocks_add(start, block))
        enter(start, block);
}

static void before_fork(void)
{
    is_forking = true;
}

static void after_fork(void)
{
    is_forking = false;
}

void count_start(void)
{
    count_is_on = pthread_atfork(before_fork, after_fork, NULL) == 0;
    choose_limit();
}

void count_stop(void)
{
    count_is_on = false;
    sites_total = NULL;
    choose_limit();
}

void count_slowly(void)
{
    always_slow = true;
    choose_limit();
}

void count_allow_spares(void)
{
    if (spares_allowed <= 0 && spares_live < MOST_SPARES)
        spares_allowed = MORE_SPARES;
    choose_limit();
}

void heap_library_starting(void)
{
    origins_share_path(is_counting());
}

void heap_library_started(void)
{
    origins_share_path(false);
}

void heap_know_every_block(void)
{
    knows_all = true;
    choose_limit();
}

void heap_listen_to_frees(void (*listener)(const struct heap_block *block))
{
    free_listener = listener;
}

bool heap_find_block(const void *address, struct heap_block *block)
{
    struct block found;
    uintptr_t start = blocks_holding((uintptr_t)address, &found);
    if (!start || found.flags & BLOCK_MAPPED)
        return false;
    *block = (struct heap_block){start, found.size, found.path};
    return true;
}

static uint32_t path_of(const struct block *block)
{
    if (!(block->flags & BLOCK_SPARE))
        return block->path;
    uint64_t code = modules_code(block->caller - 1);
    return callpath_of(&code, 1, false);
}

void heap_check_write(uint32_t call, uint64_t site, const void *buffer, uint64_t bytes)
{
    enum { WITHIN_ANY_BLOCK = 8, MOST_NOTED = 4 };
    static uint64_t last_site;
    static unsigned noted;
    struct block block;
    uintptr_t start = bytes > WITHIN_ANY_BLOCK ? blocks_holding((uintptr_t)buffer, &block) : 0;
    uint64_t offset = (uintptr_t)buffer - start;
    if (LIKELY(!start || bytes <= block.size - offset) || block.flags & BLOCK_MAPPED ||
        (noted && site == last_site) || noted >= MOST_NOTED)
        return;
    last_site = site;
    noted++;
    sites_note_damage((struct heap_damage_record){.kind = HEAP_MPI_OVERRUN,
                                                  .call = call,
                                                  .site = site,
                                                  .bytes = bytes,
                                                  .block_bytes = block.size,
                                                  .offset = (int64_t)offset,
                                                  .allocated = path_of(&block)});
}
