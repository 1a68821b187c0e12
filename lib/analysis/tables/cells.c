/* Cells that several tables have. */
#include "analysis/tables/tables.h"

#include "common/memory.h"

static const struct frame *frame_at(struct cell_at at)
{
    return (const void *)((const char *)at.row + at.column->source.offset);
}

struct cell frame_function_cell(struct cell_at at)
{
    return cell_string(frame_at(at)->function);
}

struct cell frame_file_cell(struct cell_at at)
{
    return cell_string(frame_at(at)->file);
}

struct cell frame_line_cell(struct cell_at at)
{
    return frame_at(at)->line > 0 ? cell_count((uint64_t)frame_at(at)->line) : CELL_IS_UNKNOWN;
}

struct cell frame_module_cell(struct cell_at at)
{
    return cell_string(frame_at(at)->module);
}

struct cell frame_phrase_cell(struct cell_at at)
{
    return cell_owned_string(frame_phrase(frame_at(at)));
}

/* Lines and addresses change with each build; a function and a module do not. */
struct cell frame_match_cell(struct cell_at at)
{
    const struct frame *frame = frame_at(at);
    if (frame->function)
        return cell_string(frame->function);
    return cell_owned_string(
        xasprintf("(unnamed code in %s)", frame->module ? basename(frame->module) : "no module"));
}

struct cell tinted_cell(const struct spread *time_s, double mpi_s, double blocked_s)
{
    double half_s = time_s->sum / 2;
    return (struct cell){CELL_SPREAD, .spread = time_s,
                         .tint = mpi_s > half_s       ? "mpi"
                                 : blocked_s > half_s ? "io"
                                                      : NULL};
}
