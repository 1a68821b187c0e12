/* writer.c: one thread's values, on their way into a draft's data files. */
#include "common/error.h"
#include "common/memory.h"
#include "plotfile/io/box.h"
#include "plotfile/io/draft.h"
#include "plotfile/io/sink.h"

#include <stdlib.h>

struct plotfile_writer {
    const struct plotfile_draft *draft;
    struct sink sink;
    int level, file; /* that the sink is open on */
};

struct plotfile_writer *plotfile_writer_open(const struct plotfile_draft *draft)
{
    struct plotfile_writer *writer = xcalloc(1, sizeof *writer);
    writer->draft = draft;
    return writer;
}

static int turn_to(struct plotfile_writer *writer, int level, int file, struct error *err)
{
    if (writer->sink.path && writer->level == level && writer->file == file)
        return 0;
    writer->level = level;
    writer->file = file;
    char *path = xasprintf("%s/Level_%d/Cell_D_%05d", writer->draft->folder, level, file);
    int status = sink_open(&writer->sink, path, err);
    free(path);
    return status;
}

/* Whoever writes a box's first value writes the line before it. */
static int write_line(struct plotfile_writer *writer, int level, size_t box, struct error *err)
{
    char line[RECORD_LINE_BYTES];
    int length = draft_record_line(writer->draft, level, box, line);
    return sink_bytes(&writer->sink, writer->draft->records[level][box].offset, line, length, err);
}

int plotfile_write(struct plotfile_writer *writer, int level, size_t box, int variable,
                   const struct plotfile_box *part, const plotfile_value *values,
                   ptrdiff_t stride_j, ptrdiff_t stride_k, struct plotfile_range *range,
                   struct error *err)
{
    const struct plotfile_draft *draft = writer->draft;
    const struct plotfile_mesh *mesh = draft->mesh;
    if (level < 0 || level >= mesh->level_count || box >= mesh->levels[level].box_count ||
        variable < 0 || variable >= mesh->variable_count)
        return error_set(err, "there is no variable %d of box %zu on level %d to write", variable,
                         box, level);
    const struct plotfile_box *whole = &mesh->levels[level].boxes[box];
    part = part ? part : whole;
    if (!box_contains(whole, part))
        return error_set(err, "the part to write is not inside box %zu of level %d", box, level);

    const struct record *record = &draft->records[level][box];
    int64_t first =
        variable * box_cells(whole) + box_offset(whole, part->lo[0], part->lo[1], part->lo[2]);
    if (turn_to(writer, level, record->file, err) < 0 ||
        (first == 0 && write_line(writer, level, box, err) < 0))
        return -1;

    int64_t run = box_length(part, 0), rows = box_length(part, 1), planes = box_length(part, 2);
    int64_t row_cells = box_length(whole, 0), plane_cells = row_cells * box_length(whole, 1);
    if (run == row_cells && stride_j == run && run * rows <= PIECE_CELLS) {
        run *= rows;
        rows = 1;
    }
    int width = draft->storage.float32 ? 4 : 8;
    for (int64_t k = 0; k < planes; k++)
        for (int64_t j = 0; j < rows; j++) {
            const plotfile_value *row = values + j * stride_j + k * stride_k;
            int64_t offset = record->offset + record->line_length +
                             (first + j * row_cells + k * plane_cells) * width;
            range_widen(range, kernel_tally(row, run).range);
            if (sink_values(&writer->sink, offset, row, run, draft->storage.float32, err) < 0)
                return -1;
        }
    return 0;
}

int plotfile_writer_close(struct plotfile_writer *writer, struct error *err)
{
    int status = sink_close(&writer->sink, err);
    free(writer);
    return status;
}

int draft_write_empty_records(const struct plotfile_draft *draft, struct error *err)
{
    struct plotfile_writer *writer = plotfile_writer_open(draft);
    struct error later;
    bool failed = false;
    for (int level = 0; level < draft->mesh->level_count; level++)
        for (size_t box = 0; box < draft->mesh->levels[level].box_count && !failed; box++)
            failed = turn_to(writer, level, draft->records[level][box].file, err) < 0 ||
                     write_line(writer, level, box, err) < 0;
    return plotfile_writer_close(writer, failed ? &later : err) < 0 || failed ? -1 : 0;
}
