/* The line that uses a file. */
#include "analysis/tables/files.h"

#include "analysis/stacks/libraries.h"
#include "analysis/symbols/library_kind.h"
#include "analysis/tables/merger.h"
#include "common/memory.h"

#include <stdlib.h>

/* Past this many files, only those that take real time have their stacks looked up. */
enum { MANY_FILES = 5000 };

static const struct callpath_record *caller_of(const struct view *view,
                                               const struct callpath_record *record)
{
    return record->parent < VIEW_ID(view, callpath, record)
               ? VIEW_GET(view, callpath, record->parent)
               : NULL;
}

static struct file_caller search_stack(const struct merger *merger,
                                       const struct callpath_record *record)
{
    struct line_search search = {0};
    struct file_caller caller = {.known = true};
    for (; record; record = caller_of(merger->view, record)) {
        const struct place *place =
            symbols_in_view(merger->code.symbols, merger->view, record->code);
        for (const struct frame *frame = place->frames; frame < place->frames + place->count;
             frame++) {
            if (frame->own && frame_is_in_known_library(frame) &&
                library_kind_of(frame) == LIBRARY_FILE_FORMAT)
                caller.library = frame->module;
            bool found = line_search_add(&search, frame);
            caller.line = search.where;
            if (found)
                return caller;
        }
    }
    return caller;
}

/* The same on every rank that has that stack. */
static uint64_t hash_of_stack(const struct merger *merger, const struct callpath_record *record)
{
    uint64_t hash = 0;
    for (; record; record = caller_of(merger->view, record))
        hash = hash_number(hash_number(hash, merge_code_build(merger, record->code)),
                           code_offset(record->code));
    return hash;
}

void file_caller_offer(struct merger *merger, struct file_caller *caller, uint32_t callpath,
                       double time_s)
{
    /* Most ranks are alike, so few of them get past this. */
    if (!callpath || (caller->known && time_s <= 2 * caller->time_s) ||
        (merger->profile->file_count > MANY_FILES && time_s < merger->row->wall_s / 100))
        return;
    const struct callpath_record *record = VIEW_GET(merger->view, callpath, callpath);
    struct file_stacks *stacks = merge_state(merger);
    uint32_t id = pair_index_add(&stacks->ids, hash_of_stack(merger, record), 0);
    if (id == stacks->count)
        *APPEND(stacks->callers, stacks->count) = search_stack(merger, record);
    *caller = stacks->callers[id];
    caller->time_s = time_s;
}

void file_stacks_clear(struct file_stacks *stacks)
{
    pair_index_clear(&stacks->ids);
    free(stacks->callers);
    *stacks = (struct file_stacks){0};
}

const struct frame *file_main_line(const struct file_row *file)
{
    const struct file_caller *read = &file->read.caller, *best = &file->written.caller;
    if (!best->line || (read->line && read->time_s > best->time_s))
        best = read;
    return best->line ? best->line : file->other_caller.line;
}
