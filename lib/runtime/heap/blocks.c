/* A block is in one bucket of one of a series of tables, each twice the size of the last. Entries
 * never move and a search reads whole buckets, so adding and removing are each one atomic step. */
#include "runtime/heap/blocks.h"

#include "common/sigsafe/hash.h"
#include "rundir/records/pages.h"

#include <errno.h>

enum { SLOTS = 16, FIRST_BUCKETS = 64, TABLES = 20, EMPTY = 0, BEING_FILLED = 1 };

struct bucket {
    uintptr_t starts[SLOTS];
    struct block blocks[SLOTS];
};

uint64_t blocks_filter[BLOCKS_HASHES / 64] __attribute__((aligned(4096)));
static struct bucket first_table[FIRST_BUCKETS];
static struct bucket *tables[TABLES] = {first_table};

/* A block of at least G bytes holds a multiple of G next to any of its addresses. So for each G,
 * a power of 16, a cache has the block that was last seen to hold each multiple. */
enum { GRAINS = 10, HINTS = 2048, GRAIN_BITS = 4 };
static struct range hints[GRAINS][HINTS];
static unsigned grains_used;

static size_t buckets_in(unsigned table)
{
    return (size_t)FIRST_BUCKETS << table;
}

static struct bucket *table_at(unsigned table)
{
    return table < TABLES ? __atomic_load_n(&tables[table], __ATOMIC_ACQUIRE) : NULL;
}

/* Blocks that share a bit of the filter share their buckets. */
static struct bucket *bucket_of(unsigned table, uintptr_t start)
{
    struct bucket *buckets = table_at(table);
    uint64_t hash = hash_number(table, blocks_hash(start));
    return buckets ? &buckets[hash & (buckets_in(table) - 1)] : NULL;
}

static bool make_table(unsigned table)
{
    int saved = errno;
    size_t size = buckets_in(table) * sizeof(struct bucket);
    struct bucket *none = NULL,
                  *made = (void *)pages_map(NULL, size, PROT_READ | PROT_WRITE, -1, 0);
    if (made && !__atomic_compare_exchange_n(&tables[table], &none, made, false, __ATOMIC_RELEASE,
                                             __ATOMIC_RELAXED))
        pages_unmap((char *)made, size);
    errno = saved;
    return made;
}

static void set_in_filter(uintptr_t start)
{
    unsigned hash = blocks_hash(start);
    if (!blocks_may_have((const void *)start))
        __atomic_fetch_or(&blocks_filter[hash / 64], 1ULL << hash % 64, __ATOMIC_SEQ_CST);
}

/* One that is being added may turn out to have it. */
static bool is_hash_in_use(uintptr_t start)
{
    const struct bucket *bucket;
    for (unsigned table = 0; (bucket = bucket_of(table, start)); table++) {
        for (unsigned slot = 0; slot < SLOTS; slot++) {
            uintptr_t key = __atomic_load_n(&bucket->starts[slot], __ATOMIC_SEQ_CST);
            if (key == BEING_FILLED || (key != EMPTY && blocks_hash(key) == blocks_hash(start)))
                return true;
        }
    }
    return false;
}

void blocks_tidy_filter(uintptr_t start)
{
    unsigned hash = blocks_hash(start);
    if (is_hash_in_use(start))
        return;
    __atomic_fetch_and(&blocks_filter[hash / 64], ~(1ULL << hash % 64), __ATOMIC_SEQ_CST);
    if (is_hash_in_use(start))
        set_in_filter(start);
}

bool blocks_add(uintptr_t start, const struct block *block)
{
    for (unsigned table = 0; table < TABLES && (table_at(table) || make_table(table)); table++) {
        struct bucket *bucket = bucket_of(table, start);
        for (unsigned slot = 0; slot < SLOTS; slot++) {
            uintptr_t *key = &bucket->starts[slot], empty = EMPTY;
            if (__atomic_load_n(key, __ATOMIC_RELAXED) != EMPTY ||
                !__atomic_compare_exchange_n(key, &empty, BEING_FILLED, false, __ATOMIC_SEQ_CST,
                                             __ATOMIC_RELAXED))
                continue;
            bucket->blocks[slot] = *block;
            set_in_filter(start);
            __atomic_store_n(key, start, __ATOMIC_RELEASE);
            return true;
        }
    }
    return false;
}

static struct block *search(uintptr_t start, uintptr_t **key)
{
    if (start <= BEING_FILLED || !blocks_may_have((const void *)start))
        return NULL;
    struct bucket *bucket;
    for (unsigned table = 0; (bucket = bucket_of(table, start)); table++)
        for (unsigned slot = 0; slot < SLOTS; slot++)
            if (__atomic_load_n(*key = &bucket->starts[slot], __ATOMIC_ACQUIRE) == start)
                return &bucket->blocks[slot];
    return NULL;
}

struct block *blocks_find(uintptr_t start)
{
    uintptr_t *key;
    return search(start, &key);
}

bool blocks_take(uintptr_t start, struct block *block)
{
    uintptr_t *key;
    const struct block *found = search(start, &key);
    if (!found)
        return false;
    *block = *found;
    __atomic_store_n(key, EMPTY, __ATOMIC_RELEASE);
    return true;
}

void blocks_index(uintptr_t start, uint64_t size)
{
    unsigned grain = (63 - __builtin_clzll(size | 1)) / GRAIN_BITS, shift = grain * GRAIN_BITS;
    if (grain == 0 || grain >= GRAINS)
        return;
    if (!(grains_used & 1U << grain))
        __atomic_fetch_or(&grains_used, 1U << grain, __ATOMIC_RELAXED);
    for (uintptr_t n = ((start - 1) >> shift) + 1; n << shift < start + size; n++)
        hints[grain][n % HINTS] = (struct range){start, start + size};
}

static bool holds(uintptr_t start, uintptr_t address, struct block *block)
{
    const struct block *found = blocks_find(start);
    if (found)
        *block = *found;
    return found && address - start < block->size && !(block->flags & BLOCK_FREED);
}

uintptr_t blocks_holding(uintptr_t address, struct block *block)
{
    if (holds(address, address, block))
        return address;
    for (unsigned left = grains_used; left; left &= left - 1) {
        unsigned grain = __builtin_ctz(left);
        for (uintptr_t above = 0; above < 2; above++) {
            struct range hint = hints[grain][((address >> grain * GRAIN_BITS) + above) % HINTS];
            if (range_has(hint, address) && holds(hint.low, address, block))
                return hint.low;
        }
    }
    return 0;
}

void blocks_visit(void (*visit)(uintptr_t start, struct block *block, void *context), void *context)
{
    struct bucket *buckets;
    for (unsigned table = 0; (buckets = table_at(table)); table++) {
        for (struct bucket *bucket = buckets; bucket < buckets + buckets_in(table); bucket++) {
            for (unsigned slot = 0; slot < SLOTS; slot++) {
                uintptr_t start = __atomic_load_n(&bucket->starts[slot], __ATOMIC_ACQUIRE);
                if (start > BEING_FILLED)
                    visit(start, &bucket->blocks[slot], context);
            }
        }
    }
}
