/* index.h: the hash table. It gives names, and pairs of numbers, the ids 0, 1, 2... in order of
 * first sight, so that their rows can lie in a plain array. A zeroed struct is empty. */
#ifndef RANKWISE_COMMON_INDEX_H
#define RANKWISE_COMMON_INDEX_H

#include "common/sigsafe/hash.h"

#include <stddef.h>

#define INDEX_ABSENT UINT32_MAX

/* Merging looks up several pairs for every record, so these lie in one open-addressed array. */
struct pair_slot {
    uint64_t a;
    uint32_t b, id_plus_one;
};

struct pair_index {
    struct pair_slot *slots;
    uint32_t mask, count;
};

static inline struct pair_slot *pair_index_slot(const struct pair_index *index, uint64_t a,
                                                uint32_t b)
{
    for (uint64_t at = hash_number(hash_number(0, a), b);; at++) {
        struct pair_slot *slot = &index->slots[at & index->mask];
        if (!slot->id_plus_one || (slot->a == a && slot->b == b))
            return slot;
    }
}

static inline uint32_t pair_index_find(const struct pair_index *index, uint64_t a, uint32_t b)
{
    return index->count ? pair_index_slot(index, a, b)->id_plus_one - 1 : INDEX_ABSENT;
}

uint32_t pair_index_insert(struct pair_index *index, uint64_t a, uint32_t b);

/* The id of (A, B), which is the old `count` if it is new. */
static inline uint32_t pair_index_add(struct pair_index *index, uint64_t a, uint32_t b)
{
    uint32_t id = pair_index_find(index, a, b);
    return id != INDEX_ABSENT ? id : pair_index_insert(index, a, b);
}

void pair_index_clear(struct pair_index *index);

struct name_index {
    struct pair_index ids; /* by a name's hash, and how many earlier names have that hash */
    const char **names;    /* by id; owned */
    uint32_t count;
};

/* NAME's id, which is the old `count` if it is new. */
uint32_t name_index_add(struct name_index *index, const char *name);
uint32_t name_index_find(const struct name_index *index, const char *name);
/* The index's own copy of NAME: equal names give one pointer. */
const char *name_index_keep(struct name_index *index, const char *name);
void name_index_clear(struct name_index *index);

/* For items that must keep their address. Its keys are either all pairs or all names. */
struct map {
    struct name_index keys;
    void **items; /* by id; each is from malloc, and owned */
    uint32_t count;
};

/* Where the key's item is kept, until the next key is added. If that holds NULL, the key is new,
 * and the caller stores an item there. */
void **map_slot(struct map *map, uint64_t a, uint32_t b);
void **map_named_slot(struct map *map, const char *name);
void map_clear(struct map *map);

static inline void *map_find(const struct map *map, uint64_t a, uint32_t b)
{
    uint32_t id = pair_index_find(&map->keys.ids, a, b);
    return id == INDEX_ABSENT ? NULL : map->items[id];
}

#endif
