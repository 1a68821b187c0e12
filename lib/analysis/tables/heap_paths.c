#include "analysis/tables/heap_lines.h"

#include "common/memory.h"
#include "common/text.h"

enum { MOST_FRAMES = 128 };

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

/* Every rank asks about the same few spots. */
static int rate_spot(struct merger *merger, uint32_t spot)
{
    struct heap_model *model = merge_state(merger);
    while (model->rating_count <= spot)
        *APPEND(model->ratings, model->rating_count) = -1;
    if (model->ratings[spot] < 0)
        model->ratings[spot] = (int8_t)rate_frame(merger->code.spots[spot].frame);
    return model->ratings[spot];
}

uint32_t heap_spot_of(struct merger *merger, uint32_t path)
{
    enum { BEST = 4 };
    uint32_t best = INDEX_ABSENT;
    int best_rating = -1;
    const struct callpath_record *record = VIEW_GET(merger->view, callpath, path);
    for (int n = 0; record && best_rating < BEST && n < MOST_FRAMES;
         n++, record = caller_of(merger->view, record)) {
        struct code code = merge_code_find(merger, record->code);
        for (uint32_t i = code.count; i-- > 0;) {
            uint32_t spot = merger->code.code_spots[code.first + i];
            int rating = rate_spot(merger, spot);
            if (rating > best_rating) {
                best_rating = rating;
                best = spot;
            }
        }
    }
    return best;
}

const struct frame *heap_frame_of(struct merger *merger, uint32_t path)
{
    uint32_t spot = heap_spot_of(merger, path);
    return spot == INDEX_ABSENT ? NULL : merger->code.spots[spot].frame;
}

void heap_add_to_tree(struct merger *merger, struct heap_model *model, uint32_t path, double bytes)
{
    uint64_t addresses[MOST_FRAMES];
    size_t count = 0;
    for (const struct callpath_record *record = VIEW_GET(merger->view, callpath, path);
         record && count < MOST_FRAMES; record = caller_of(merger->view, record))
        addresses[count++] = record->code;
    uint32_t parent = INDEX_ABSENT, depth = 0;
    while (count--) {
        struct code code = merge_code_find(merger, addresses[count]);
        for (uint32_t i = 0; i < code.count; i++) {
            const struct spot *spot = &merger->code.spots[merger->code.code_spots[code.first + i]];
            uint32_t id = pair_index_add(&model->node_ids, parent, spot->function);
            if (id == model->node_count)
                *APPEND(model->nodes, model->node_count) =
                    (struct heap_node){.frame = spot->frame, .parent = parent, .depth = depth};
            spread_add(&model->nodes[id].bytes, merger->rank, bytes);
            parent = id;
            depth++;
        }
    }
}
