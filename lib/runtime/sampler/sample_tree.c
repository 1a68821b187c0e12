#include "runtime/sampler/sample_tree.h"

#include "common/sigsafe/hash.h"

#include <string.h>

/* The table's size at which each sort of node is no longer added. */
enum {
    LINES_UNTIL = 49152,
    CALLERS_UNTIL = 57344,
    FUNCTIONS_UNTIL = 61440,
    ROOTS_UNTIL = UINT16_MAX,
    SLOTS = 1 << 17,
};

static struct segment *segment;
static struct sample_record *nodes, *nowhere[2]; /* by whether it is the main thread's */
static uint16_t slots[SLOTS];                    /* ids, open-addressed */

void sample_tree_begin(struct segment *into)
{
    segment = into;
    nodes = SEGMENT_RECORDS(segment, sample);
    nowhere[true] = SEGMENT_ADD(segment, sample);
    nowhere[false] = SEGMENT_ADD(segment, sample);
    nowhere[false]->flags = SAMPLE_OTHER_THREAD;
}

static uint16_t add(const struct sample_record *key, uint32_t limit)
{
    struct sample_record *node =
        segment_count(segment, TABLE_sample) < limit ? SEGMENT_ADD(segment, sample) : NULL;
    if (!node || node - nodes >= ROOTS_UNTIL)
        return 0;
    *node = *key;
    return (uint16_t)(node - nodes + 1);
}

static bool is_like(uint32_t id, const struct sample_record *key)
{
    return memcmp(&nodes[id - 1], key, offsetof(struct sample_record, running_ns)) == 0;
}

/* The id of the node like KEY, which is added if the table is below LIMIT; otherwise 0. */
static uint16_t find(const struct sample_record *key, uint32_t limit)
{
    /* A first child mostly follows its parent, and looking there touches no other page. */
    if (key->parent && is_like(key->parent + 1, key))
        return (uint16_t)(key->parent + 1);
    uint16_t added = 0;
    for (uint64_t slot = hash_number((uint64_t)key->parent << 32, key->code);; slot++) {
        uint16_t id = __atomic_load_n(&slots[slot % SLOTS], __ATOMIC_ACQUIRE);
        if (!id && !added && !(added = add(key, limit)))
            return 0;
        if (!id && __atomic_compare_exchange_n(&slots[slot % SLOTS], &id, added, false,
                                               __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
            return added;
        if (is_like(id, key))
            return id;
    }
}

struct sample_record *sample_tree_find(const struct sample_path *path, enum sample_fit *fit)
{
    uint16_t thread_flag = path->main_thread ? 0 : SAMPLE_OTHER_THREAD, id = 0;
    struct sample_record key = {.flags = thread_flag | (path->rooted ? 0 : SAMPLE_GAP)};
    uint32_t left = path->count;
    for (; left > 1; left--) {
        key.code = path->codes[left - 1];
        if (!(id = find(&key, CALLERS_UNTIL)))
            break;
        key.parent = id;
        key.flags = thread_flag;
    }
    *fit = FIT_NOWHERE;
    if (!left)
        return nowhere[path->main_thread];

    key.code = path->codes[0];
    key.call = path->call;
    *fit = FIT_EXACTLY;
    if (left == 1 && (id = find(&key, path->call ? CALLERS_UNTIL : LINES_UNTIL)))
        return &nodes[id - 1];

    key.code = path->call ? key.code : path->function;
    key.flags |= (path->call ? 0 : SAMPLE_NO_LINE) | (left > 1 ? SAMPLE_GAP : 0);
    if (!(id = find(&key, FUNCTIONS_UNTIL))) {
        key.parent = 0;
        key.flags |= SAMPLE_GAP;
        id = find(&key, ROOTS_UNTIL);
    }
    *fit = id ? FIT_COARSELY : FIT_NOWHERE;
    return id ? &nodes[id - 1] : nowhere[path->main_thread];
}
