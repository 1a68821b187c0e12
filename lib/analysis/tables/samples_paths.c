/* What a sample record stands for in the call tree that all ranks share. Ranks mostly run the same
 * code, so that is worked out once and remembered. */
#include "analysis/tables/merger.h"

#include "analysis/symbols/openmp_frames.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

/* Past this many entries, time on a new path goes to its last caller that has one. */
enum { TREE_LIMIT = 1 << 19 };
/* Beyond a rank's own. More would not fit a cache, and be slower to find than to work out. */
enum { REMEMBERED_PATHS = 1 << 15 };

static const struct spot *spot_at(const struct merger *merger, const struct code *code, uint32_t n)
{
    return &merger->code.spots[merger->code.code_spots[code->first + n]];
}

static bool is_waiting_function(const char *name)
{
    static const char *const words[] = {"wait", "poll", "select", "join", "barrier"};
    for (size_t i = 0; name && i < COUNT_OF(words); i++)
        if (strstr(name, words[i]))
            return true;
    return false;
}

static void note_idling(const struct merger *merger, struct path *path)
{
    for (uint32_t n = 0; n < path->code.count; n++) {
        const struct frame *frame = spot_at(merger, &path->code, n)->frame;
        path->in_program |= frame->own;
        path->waiting = !frame->own && (path->waiting || is_waiting_function(frame->function));
        path->in_openmp = frame_stays_in_openmp(frame, path->in_openmp);
        if (frame_is_openmp(frame))
            path->openmp_function = spot_at(merger, &path->code, n)->function;
    }
}

static bool has_caller(const struct sample_merge *merge, uint32_t entry, uint32_t function)
{
    for (; entry != INDEX_ABSENT; entry = merge->tree[entry].parent)
        if (merge->tree[entry].entry.function == function)
            return true;
    return false;
}

/* The entry for a call of FUNCTION from PARENT, or INDEX_ABSENT if the tree has no room for it. */
static uint32_t find_entry(struct sample_merge *merge, uint32_t parent, uint32_t function)
{
    uint32_t id = pair_index_find(&merge->entries, parent, function);
    if (id != INDEX_ABSENT)
        return id;
    if (merge->entry_count >= TREE_LIMIT && parent != INDEX_ABSENT) {
        merge->pruned = true;
        return INDEX_ABSENT;
    }
    uint32_t depth = parent == INDEX_ABSENT ? 0 : merge->tree[parent].entry.depth + 1;
    struct growing_entry entry = {
        {.function = function, .depth = depth}, parent, !has_caller(merge, parent, function)};
    *APPEND(merge->tree, merge->entry_count) = entry;
    return pair_index_insert(&merge->entries, parent, function);
}

/* Since glibc 2.41 every call that blocks ends in the same helper, which may have no name. */
static bool is_inner_helper(const struct frame *frame, const struct frame *caller)
{
    return !frame->own && frame->module == caller->module &&
           (!frame->function || strstr(frame->function, "_syscall_cancel"));
}

static void call_spot(struct merger *merger, struct position *at, uint32_t spot)
{
    struct sample_merge *merge = &merger->samples;
    const struct spot *spots = merger->code.spots;
    if (at->spot != INDEX_ABSENT && is_inner_helper(spots[spot].frame, spots[at->spot].frame))
        return;
    uint32_t function = spots[spot].function;
    /* Direct recursion is one entry, and so is a run of nameless frames in one library. */
    if (at->entry == INDEX_ABSENT || merge->tree[at->entry].entry.function != function) {
        uint32_t entry = find_entry(merge, at->entry, function);
        bool outermost = entry == INDEX_ABSENT ? !has_caller(merge, at->entry, function)
                                               : merge->tree[entry].outermost;
        *APPEND(merge->calls, merge->call_count) =
            (struct sampled_call){entry, outermost ? function : INDEX_ABSENT, at->spot};
        at->entry = entry == INDEX_ABSENT ? at->entry : entry;
    }
    at->spot = spot;
}

static void call_code(struct merger *merger, struct position *at, struct code code)
{
    for (uint32_t n = 0; n < code.count; n++)
        call_spot(merger, at, merger->code.code_spots[code.first + n]);
    if (code.line == INDEX_ABSENT)
        return;
    const struct frame *inner = merger->code.spots[code.line].frame;
    const struct frame *outer =
        at->line == INDEX_ABSENT ? NULL : merger->code.spots[at->line].frame;
    if (!outer || !outer->python || frame_prefer(inner, outer) == inner)
        at->line = code.line;
}

static void follow_frames(struct merger *merger, struct path *path, const struct code *caller,
                          const struct sample_record *record)
{
    struct position *at = &path->end;
    if (!(record->flags & SAMPLE_GAP))
        call_code(merger, at,
                  merge_code_between(merger, caller, merger->code.code_spots[path->code.first]));
    else if (at->entry == INDEX_ABSENT && record->code)
        call_spot(merger, at, merge_code_of_lost_callers(merger));
    call_code(merger, at, path->code);
    if (record->flags & SAMPLE_NO_LINE && path->code.line != INDEX_ABSENT)
        at->line = INDEX_ABSENT;
}

static struct path extend(struct merger *merger, const struct path *parent,
                          const struct sample_record *record)
{
    struct sample_merge *merge = &merger->samples;
    struct path path = *parent;
    path.first_call = path.first_own_call = path.end_call = (uint32_t)merge->call_count;
    if (parent->in_mpi)
        return path;

    path.code = merge_code_find(merger, record->code);
    uint32_t function = spot_at(merger, &path.code, path.code.count - 1)->function;
    path.in_mpi = merger->profile->samples.functions[function].is_mpi;
    note_idling(merger, &path);
    follow_frames(merger, &path, &parent->code, record);
    path.first_own_call = (uint32_t)merge->call_count;
    path.own = path.end;
    if (record->call) {
        uint32_t spot = merge_code_of_call(merger, record->call);
        call_code(merger, &path.own, merge_code_between(merger, &path.code, spot));
        call_spot(merger, &path.own, spot);
    }
    path.end_call = (uint32_t)merge->call_count;
    return path;
}

void merge_paths_add(struct merger *merger, uint32_t parent, const struct sample_record *record)
{
    struct sample_merge *merge = &merger->samples;
    struct path path = extend(merger, &merge->paths[parent], record);
    *APPEND(merge->paths, merge->path_count) = path;
}

void merge_paths_clear(struct sample_merge *merge)
{
    pair_index_clear(&merge->path_ids);
    free(merge->paths);
    free(merge->calls);
    merge->paths = NULL;
    merge->calls = NULL;
    merge->path_count = merge->call_count = 0;
}

void merge_paths_begin_rank(struct sample_merge *merge, size_t records)
{
    if (merge->path_count > REMEMBERED_PATHS + 2 * records)
        merge_paths_clear(merge);
    if (merge->path_count == 0)
        APPEND(merge->paths, merge->path_count)->end =
            (struct position){INDEX_ABSENT, INDEX_ABSENT, INDEX_ABSENT};
}
