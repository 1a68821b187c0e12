/* From a call path to its line and its place in the tree. Ranks have the same paths, so each is
 * worked out once. */
#include "analysis/tables/heap_lines.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>

enum { MOST_FRAMES = 128, MOST_PATHS = 1 << 18, MOST_NODES = 1 << 18 };

struct known_path {
    uint32_t spot;
    uint32_t node; /* its innermost; INDEX_ABSENT until it is in the tree */
};

struct heap_paths {
    struct pair_index ids, node_ids;
    struct known_path *known;
    int8_t *ratings; /* of each spot as the place of an allocation; -1 until it is asked for */
    size_t known_count, rating_count;
};

/* A parent comes first in the table, which also keeps a damaged one from going in circles. */
static const struct callpath_record *caller_of(const struct view *view,
                                               const struct callpath_record *frame)
{
    return frame->parent < VIEW_ID(view, callpath, frame) ? VIEW_GET(view, callpath, frame->parent)
                                                          : NULL;
}

/* Many programs allocate everything through one function, whose line would say nothing. */
static bool is_allocator(const struct frame *frame)
{
    static const char *const endings[] = {"malloc", "calloc",    "realloc",     "memalign",
                                          "Malloc", "_allocate", "MallocAlign", "MallocA"};
    for (size_t i = 0; frame->function && i < COUNT_OF(endings); i++)
        if (text_ends_with(frame->function, endings[i]))
            return true;
    return frame->function && strstr(frame->function, "operator new");
}

static int rate_frame(const struct frame *frame)
{
    if (is_allocator(frame))
        return frame->own && frame->line ? 2 : 0;
    return frame_is_users(frame) ? 4 : frame->own ? 3 : frame->function ? 1 : 0;
}

static int rate_spot(struct merger *merger, struct heap_paths *paths, uint32_t spot)
{
    while (paths->rating_count <= spot)
        *APPEND(paths->ratings, paths->rating_count) = -1;
    if (paths->ratings[spot] < 0)
        paths->ratings[spot] = (int8_t)rate_frame(merger->code.spots[spot].frame);
    return paths->ratings[spot];
}

/* ADDRESSES come innermost first. */
static uint32_t choose_spot(struct merger *merger, struct heap_paths *paths,
                            const uint64_t *addresses, size_t count)
{
    enum { BEST = 4 };
    uint32_t best = INDEX_ABSENT;
    int best_rating = -1;
    for (size_t n = 0; n < count && best_rating < BEST; n++) {
        struct code code = merge_code_find(merger, addresses[n]);
        for (uint32_t i = code.count; i-- > 0;) {
            uint32_t spot = merger->code.code_spots[code.first + i];
            int rating = rate_spot(merger, paths, spot);
            if (rating > best_rating) {
                best_rating = rating;
                best = spot;
            }
        }
    }
    return best;
}

/* Once the tree is full, a new path ends at the last of its callers that is there. */
static uint32_t find_node(struct merger *merger, struct heap_model *model,
                          const uint64_t *addresses, size_t count)
{
    struct pair_index *ids = &model->paths->node_ids;
    uint32_t parent = INDEX_ABSENT, depth = 0;
    while (count--) {
        struct code code = merge_code_find(merger, addresses[count]);
        for (uint32_t i = 0; i < code.count; i++, depth++) {
            const struct spot *spot = &merger->code.spots[merger->code.code_spots[code.first + i]];
            uint32_t id = model->node_count < MOST_NODES
                              ? pair_index_add(ids, parent, spot->function)
                              : pair_index_find(ids, parent, spot->function);
            if (id == INDEX_ABSENT)
                return parent;
            if (id == model->node_count)
                *APPEND(model->nodes, model->node_count) =
                    (struct heap_node){.frame = spot->frame, .parent = parent, .depth = depth};
            parent = id;
        }
    }
    return parent;
}

uint32_t heap_spot_of(struct merger *merger, uint32_t path, double tree_bytes)
{
    struct heap_model *model = merge_state(merger);
    if (!model->paths)
        model->paths = xcalloc(1, sizeof *model->paths);
    struct heap_paths *paths = model->paths;
    uint64_t addresses[MOST_FRAMES], hash = 0;
    uint32_t count = 0;
    for (const struct callpath_record *record = VIEW_GET(merger->view, callpath, path);
         record && count < MOST_FRAMES; record = caller_of(merger->view, record)) {
        uint32_t build = merge_code_build(merger, addresses[count++] = record->code);
        hash = hash_number(hash_number(hash, build), build ? code_offset(record->code) : 0);
    }
    if (paths->known_count == MOST_PATHS) {
        pair_index_clear(&paths->ids);
        free(paths->known);
        paths->known = NULL;
        paths->known_count = 0;
    }
    uint32_t id = pair_index_add(&paths->ids, hash, count);
    if (id == paths->known_count)
        *APPEND(paths->known, paths->known_count) =
            (struct known_path){choose_spot(merger, paths, addresses, count), INDEX_ABSENT};
    struct known_path *known = &paths->known[id];
    if (tree_bytes > 0) {
        if (known->node == INDEX_ABSENT)
            known->node = find_node(merger, model, addresses, count);
        for (uint32_t node = known->node; node != INDEX_ABSENT; node = model->nodes[node].parent)
            spread_add(&model->nodes[node].bytes, merger->rank, tree_bytes);
    }
    return known->spot;
}

const struct frame *heap_frame_of(struct merger *merger, uint32_t path)
{
    uint32_t spot = heap_spot_of(merger, path, 0);
    return spot == INDEX_ABSENT ? NULL : merger->code.spots[spot].frame;
}

void heap_paths_destroy(struct heap_paths *paths)
{
    if (!paths)
        return;
    pair_index_clear(&paths->ids);
    pair_index_clear(&paths->node_ids);
    free(paths->known);
    free(paths->ratings);
    free(paths);
}
