/* The line that uses a file. */
#include "analysis/tables/files.h"

#include "analysis/stacks/libraries.h"
#include "analysis/symbols/library_kind.h"
#include "analysis/tables/merger.h"

/* Past this many files, only those that take real time have their stacks looked up. */
enum { MANY_FILES = 5000 };

void file_caller_offer(struct merger *merger, struct file_caller *caller, uint32_t callpath,
                       double time_s)
{
    /* Most ranks are alike, so few of them get past this. */
    if (!callpath || (caller->known && time_s <= 2 * caller->time_s) ||
        (merger->profile->file_count > MANY_FILES && time_s < merger->row->wall_s / 100))
        return;
    struct line_search search = {0};
    *caller = (struct file_caller){.known = true, .time_s = time_s};
    const struct callpath_record *record;
    for (bool found = false; !found && (record = VIEW_GET(merger->view, callpath, callpath));
         callpath = record->parent < callpath ? record->parent : 0) {
        const struct place *place =
            symbols_in_view(merger->code.symbols, merger->view, record->code);
        for (const struct frame *frame = place->frames;
             !found && frame < place->frames + place->count; frame++) {
            if (frame->own && frame_is_in_known_library(frame) &&
                library_kind_of(frame) == LIBRARY_FILE_FORMAT)
                caller->library = frame->module;
            found = line_search_add(&search, frame);
        }
    }
    caller->line = search.where;
}

const struct frame *file_main_line(const struct file_row *file)
{
    const struct file_caller *read = &file->read.caller, *best = &file->written.caller;
    if (!best->line || (read->line && read->time_s > best->time_s))
        best = read;
    return best->line ? best->line : file->other_caller.line;
}
