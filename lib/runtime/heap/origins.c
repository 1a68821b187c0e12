/* Threads share origins with no lock. A lost update only changes when a stack is taken. */
#include "runtime/heap/origins.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/hash.h"
#include "runtime/heap/heap.h"
#include "runtime/unwind/callpath.h"

#include <sys/param.h>

enum { ORIGINS = 2048, WAYS = 4, MOST_FRAMES = 48 };
enum { TAKEN_AFTER_GROWTH = 8, SURVIVOR_AGE = 64, FEW_SAMPLES = 2 };

/* A block whose own stack was taken. `start` is 0 once it has been freed. */
struct witness {
    uintptr_t start;
    uint32_t born;
    uint16_t path;
};

struct origin {
    uint32_t tag;
    int32_t live, most_live;
    uint32_t blocks, grew_at;
    uint16_t survivor_path; /* of a witness that outlived many blocks, as a leaked one does */
    uint8_t creeps;         /* how often it has grown after a calm spell */
    uint8_t search_left;    /* blocks that all get a stack, to find the one that stays */
    struct witness latest, candidate;
};

static struct origin origins[ORIGINS + 1]; /* the last stands for none */
static RECORDER_TLS uint64_t random_state;
static RECORDER_TLS uint64_t paid_until; /* ticks: this thread may take a stack after that */
static RECORDER_TLS uint16_t library_path;
static uint64_t cheapest_ticks = UINT32_MAX;

uint32_t origins_random(void)
{
    random_state = random_state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(random_state >> 32);
}

uint16_t origins_take_path(void)
{
    return recorder_self ? (uint16_t)callpath_take(NULL, MOST_FRAMES) : 0;
}

void origins_share_path(bool on)
{
    library_path = on ? origins_take_path() : 0;
}

static struct origin *find_origin(uint64_t hash)
{
    uint32_t tag = (uint32_t)(hash >> 32) | 1;
    struct origin *set = &origins[hash % (ORIGINS / WAYS) * WAYS], *least_used = set;
    for (struct origin *origin = set; origin < set + WAYS; origin++) {
        if (origin->tag == tag)
            return origin;
        if (origin->blocks < least_used->blocks)
            least_used = origin;
    }
    *least_used = (struct origin){.tag = tag};
    return least_used;
}

/* Stacks that growth does not call for get 0.05% of the time, and may come in a burst. */
static uint16_t take_and_pay(void)
{
    enum { TICKS_PER_TICK_SPENT = 2000, BURST = 32, MOST_TIMES_CHEAPEST = 64 };
    uint64_t before = clock_ticks();
    uint16_t path = origins_take_path();
    uint64_t now = clock_ticks(), spent = now - before + 1;
    if (path && spent < cheapest_ticks)
        cheapest_ticks = spent;
    uint64_t price = MIN(spent, MOST_TIMES_CHEAPEST * cheapest_ticks) * TICKS_PER_TICK_SPENT;
    paid_until = MIN(MAX(paid_until, now - MIN(now, BURST * price)), now) + price;
    return path;
}

static void note_witness(struct origin *origin, uintptr_t start, uint16_t path)
{
    struct witness *candidate = &origin->candidate;
    origin->latest = (struct witness){start, origin->blocks, path};
    if (candidate->start && origin->blocks - candidate->born >= SURVIVOR_AGE) {
        origin->survivor_path = candidate->path;
        candidate->start = 0;
    }
    if (!candidate->start)
        *candidate = origin->latest;
}

/* Count a small sample in or out. Returns whether their number has just reached a new high, where
 * the highs of long ago are forgotten. */
static bool count_sample(int change)
{
    enum { SWING = 16, LATELY = 8 };
    static int32_t live, level, still_rising;
    live += change;
    if (change > 0)
        still_rising = live > level ? LATELY : MAX(still_rising - 1, 0);
    level = MIN(MAX(level, live), live + SWING);
    return still_rising;
}

/* An origin that creeps up has a leak among its temporaries, and the block that sets the record is
 * mostly one of those. So every stack is taken for one round, or two, until a block survives. */
static void note_growth(struct origin *origin, bool is_large)
{
    enum { LARGE_CREEPS = 2, SMALL_CREEPS = 6 };
    uint32_t calm = origin->blocks - origin->grew_at;
    if (calm > 2 && origin->creeps < UINT8_MAX)
        origin->creeps++;
    if (calm > 2 && origin->creeps >= (is_large ? LARGE_CREEPS : SMALL_CREEPS) &&
        origin->creeps < 2 * SMALL_CREEPS)
        origin->search_left = (uint8_t)MIN(2 * calm, UINT8_MAX);
    origin->most_live = origin->live;
    origin->grew_at = origin->blocks;
}

bool origins_enter(uintptr_t start, struct block *block, uintptr_t caller)
{
    if (library_path) {
        block->origin = ORIGINS;
        block->path = library_path;
        return false;
    }
    uintptr_t depth = (uintptr_t)__builtin_frame_address(0);
    struct origin *origin =
        find_origin(hash_number(hash_number(caller, depth << 16), size_class(block->size)));
    block->origin = (uint16_t)(origin - origins);
    origin->blocks++;
    bool grew = ++origin->live > origin->most_live;
    if (grew)
        note_growth(origin, block->size >= HEAP_LARGE);
    /* What grew may not be what stays, so the next blocks are looked at too, ever more rarely. */
    uint64_t calm = origin->blocks - origin->grew_at;
    uint32_t followers = origin->most_live > TAKEN_AFTER_GROWTH ? TAKEN_AFTER_GROWTH : 1;
    bool is_due = (origins_random() * calm >> 32) < followers;
    bool is_rising = block->size < HEAP_LARGE && count_sample(1);
    /* C++ has thousands of origins whose only samples are temporaries. */
    if (block->size < HEAP_LARGE && !is_rising && origin->most_live <= FEW_SAMPLES)
        is_due = false;
    if (origin->search_left && (!origin->survivor_path || origin->live <= TAKEN_AFTER_GROWTH)) {
        origin->search_left--;
        is_due = true;
    }
    if (is_due || clock_ticks() > paid_until) {
        block->path = take_and_pay();
        note_witness(origin, start, block->path);
    } else {
        /* A temporary that borrows the wrong path is soon gone, but a leaked block is not. */
        bool keeps_some = origin->survivor_path && origin->live > TAKEN_AFTER_GROWTH;
        block->path =
            keeps_some && !origin->latest.start ? origin->survivor_path : origin->latest.path;
    }
    return (origin->live > 1 || is_rising) && calm < TAKEN_AFTER_GROWTH;
}

void origins_leave(uintptr_t start, const struct block *block)
{
    struct origin *origin = &origins[block->origin];
    if (block->size < HEAP_LARGE && block->origin < ORIGINS)
        count_sample(-1);
    if (origin->live > 0)
        origin->live--;
    if (origin->latest.start == start)
        origin->latest.start = 0;
    if (origin->candidate.start == start)
        origin->candidate.start = 0;
}
