/* Copying the user's Python files into the run, each as soon as rank 0 has been seen in it. */
#include "launch/agent/node.h"

#include "common/cpython/origin.h"
#include "rundir/records/view.h"
#include "rundir/status/scripts.h"

void node_keep_scripts(struct node *node)
{
    struct segment *segment = node->member_count ? node->members->segment : NULL;
    if (!segment || !node->has_folder || segment->rank.rank > 0 ||
        segment_count(segment, TABLE_python_line) <= node->python_lines_seen)
        return;
    struct view view;
    view_segment(&view, segment);
    node->scripts = node->scripts ? node->scripts : json_object();
    bool has_new = false;
    for (const struct python_line_record *line;
         (line = VIEW_GET(&view, python_line, node->python_lines_seen + 1)) && line->key;
         node->python_lines_seen++) {
        const char *file = view_python_text(&view, line->file);
        if (*file == '/' && !json_object_get(node->scripts, file) &&
            cpython_origin(file, view_python_text(&view, line->function)) == CPYTHON_USER)
            has_new |= scripts_add(node->scripts, file, view.rank.start_unix_ns) == 0;
    }
    if (has_new)
        scripts_save(node->scripts, node->settings.run.folder);
}
