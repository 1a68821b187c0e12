#include "runtime/unwind/call_tree.h"

#include "common/sigsafe/hash.h"
#include "runtime/core/recorder.h"

#include <string.h>

static void *node_of(const struct call_tree *tree, uint32_t id)
{
    return (char *)segment_records(recorder_segment, tree->table) + (id - 1) * tree->record_size;
}

static uint16_t add(const struct call_tree *tree, const struct callpath_record *key, uint32_t limit)
{
    struct segment *segment = recorder_segment;
    char *node =
        segment_count(segment, tree->table) < limit ? segment_add(segment, tree->table, 1) : NULL;
    size_t id = node ? (node - (char *)node_of(tree, 1)) / tree->record_size + 1 : 0;
    if (!id || id > CALL_TREE_NODES)
        return 0;
    memcpy(node, key, sizeof *key);
    return (uint16_t)id;
}

static bool is_like(const struct call_tree *tree, uint32_t id, const struct callpath_record *key)
{
    return memcmp(node_of(tree, id), key, sizeof *key) == 0;
}

uint16_t call_tree_find(const struct call_tree *tree, const struct callpath_record *key,
                        uint32_t limit)
{
    /* A first child mostly follows its parent, and looking there touches no other page. */
    if (key->parent && is_like(tree, key->parent + 1, key))
        return (uint16_t)(key->parent + 1);
    uint16_t added = 0;
    for (uint64_t hash = hash_number((uint64_t)key->parent << 32, key->code);; hash++) {
        uint16_t *slot = &tree->slots[hash % CALL_TREE_SLOTS];
        uint16_t id = __atomic_load_n(slot, __ATOMIC_ACQUIRE);
        if (!id && !added && !(added = add(tree, key, limit)))
            return 0;
        if (!id && __atomic_compare_exchange_n(slot, &id, added, false, __ATOMIC_ACQ_REL,
                                               __ATOMIC_ACQUIRE))
            return added;
        if (is_like(tree, id, key))
            return id;
    }
}
