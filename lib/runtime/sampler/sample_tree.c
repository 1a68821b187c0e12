#include "runtime/sampler/sample_tree.h"

#include "runtime/unwind/call_tree.h"

/* The table's size at which each sort of node is no longer added. */
enum {
    LINES_UNTIL = 49152,
    CALLERS_UNTIL = 57344,
    FUNCTIONS_UNTIL = 61440,
    ROOTS_UNTIL = CALL_TREE_NODES,
};

static struct sample_record *nodes, *nowhere[2],
    *queued[2]; /* by whether it is the main thread's */
static uint16_t slots[CALL_TREE_SLOTS];
static const struct call_tree tree = {TABLE_sample, sizeof *nodes, slots};

bool sample_tree_begin(struct segment *segment)
{
    nodes = SEGMENT_RECORDS(segment, sample);
    struct sample_record *first = segment_add(segment, TABLE_sample, 4);
    if (!first)
        return false;
    for (int main_thread = 0; main_thread < 2; main_thread++) {
        uint16_t flags = main_thread ? 0 : SAMPLE_OTHER_THREAD;
        (nowhere[main_thread] = first + !main_thread)->flags = flags;
        (queued[main_thread] = first + 2 + !main_thread)->flags = flags | SAMPLE_QUEUED;
    }
    return true;
}

struct sample_record *sample_tree_queued(bool main_thread)
{
    return queued[main_thread];
}

struct sample_record *sample_tree_find(const struct sample_path *path, enum sample_fit *fit)
{
    uint16_t thread_flag = path->main_thread ? 0 : SAMPLE_OTHER_THREAD, id = 0;
    struct callpath_record key = {.flags = thread_flag | (path->rooted ? 0 : SAMPLE_GAP)};
    uint32_t left = path->count;
    for (; left > 1; left--) {
        key.code = path->codes[left - 1];
        if (!(id = call_tree_find(&tree, &key, CALLERS_UNTIL)))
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
    if (left == 1 && (id = call_tree_find(&tree, &key, path->call ? CALLERS_UNTIL : LINES_UNTIL)))
        return &nodes[id - 1];

    key.code = path->call ? key.code : path->function;
    key.flags |= (path->call ? 0 : SAMPLE_NO_LINE) | (left > 1 ? SAMPLE_GAP : 0);
    if (!(id = call_tree_find(&tree, &key, FUNCTIONS_UNTIL))) {
        key.parent = 0;
        key.flags |= SAMPLE_GAP;
        id = call_tree_find(&tree, &key, ROOTS_UNTIL);
    }
    *fit = id ? FIT_COARSELY : FIT_NOWHERE;
    return id ? &nodes[id - 1] : nowhere[path->main_thread];
}
