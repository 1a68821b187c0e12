#include "common/index.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

static uint64_t hash_of(const char *name)
{
    uint64_t hash = 0, word;
    size_t left = strlen(name);
    for (; left >= sizeof word; left -= sizeof word, name += sizeof word) {
        memcpy(&word, name, sizeof word);
        hash = hash_number(hash, word);
    }
    return hash_text(hash, name);
}

/* NAME's id. If it has none, *CLASHES is how many names have its HASH. */
static uint32_t find_name(const struct name_index *index, const char *name, uint64_t hash,
                          uint32_t *clashes)
{
    for (*clashes = 0;; ++*clashes) {
        uint32_t id = pair_index_find(&index->ids, hash, *clashes);
        if (id == INDEX_ABSENT || strcmp(index->names[id], name) == 0)
            return id;
    }
}

uint32_t name_index_find(const struct name_index *index, const char *name)
{
    return find_name(index, name, hash_of(name), &(uint32_t){0});
}

uint32_t name_index_add(struct name_index *index, const char *name)
{
    uint64_t hash = hash_of(name);
    uint32_t clashes, id = find_name(index, name, hash, &clashes);
    if (id != INDEX_ABSENT)
        return id;
    *APPEND(index->names, index->count) = xstrdup(name);
    return pair_index_insert(&index->ids, hash, clashes);
}

const char *name_index_keep(struct name_index *index, const char *name)
{
    uint32_t id = name_index_add(index, name);
    return index->names[id];
}

void name_index_clear(struct name_index *index)
{
    pair_index_clear(&index->ids);
    for (uint32_t id = 0; id < index->count; id++)
        free((char *)index->names[id]);
    free(index->names);
    *index = (struct name_index){0};
}

static void grow(struct pair_index *index)
{
    struct pair_index old = *index;
    index->mask = old.slots ? 2 * old.mask + 1 : 63;
    index->slots = xcalloc((size_t)index->mask + 1, sizeof *index->slots);
    for (size_t i = 0; old.slots && i <= old.mask; i++)
        if (old.slots[i].id_plus_one)
            *pair_index_slot(index, old.slots[i].a, old.slots[i].b) = old.slots[i];
    free(old.slots);
}

uint32_t pair_index_insert(struct pair_index *index, uint64_t a, uint32_t b)
{
    if (index->count >= index->mask / 2)
        grow(index);
    *pair_index_slot(index, a, b) = (struct pair_slot){a, b, index->count + 1};
    return index->count++;
}

void pair_index_clear(struct pair_index *index)
{
    free(index->slots);
    *index = (struct pair_index){0};
}

static void **slot_of(struct map *map, uint32_t id)
{
    return id == map->count ? APPEND(map->items, map->count) : &map->items[id];
}

void **map_slot(struct map *map, uint64_t a, uint32_t b)
{
    return slot_of(map, pair_index_add(&map->keys.ids, a, b));
}

void **map_named_slot(struct map *map, const char *name)
{
    return slot_of(map, name_index_add(&map->keys, name));
}

void map_clear(struct map *map)
{
    for (uint32_t id = 0; id < map->count; id++)
        free(map->items[id]);
    free(map->items);
    name_index_clear(&map->keys);
    *map = (struct map){0};
}
