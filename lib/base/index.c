#include "base/index.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <uthash.h>

struct indexed_name {
    UT_hash_handle hh;
    uint32_t id;
    char name[];
};

uint32_t name_index_find(const struct name_index *index, const char *name)
{
    struct indexed_name *entry;
    HASH_FIND_STR(index->entries, name, entry);
    return entry ? entry->id : INDEX_ABSENT;
}

uint32_t name_index_add(struct name_index *index, const char *name)
{
    uint32_t id = name_index_find(index, name);
    if (id != INDEX_ABSENT)
        return id;
    size_t length = strlen(name);
    struct indexed_name *entry = xcalloc(1, sizeof *entry + length + 1);
    memcpy(entry->name, name, length + 1);
    entry->id = index->count;
    HASH_ADD_KEYPTR(hh, index->entries, entry->name, length, entry);
    *APPEND(index->names, index->count) = entry->name;
    return entry->id;
}

const char *name_index_keep(struct name_index *index, const char *name)
{
    uint32_t id = name_index_add(index, name);
    return index->names[id];
}

void name_index_clear(struct name_index *index)
{
    HASH_CLEAR(hh, index->entries);
    for (uint32_t id = 0; id < index->count; id++)
        free((char *)index->names[id] - offsetof(struct indexed_name, name));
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
