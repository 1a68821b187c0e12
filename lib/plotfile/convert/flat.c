/* flat.c: filling HDF5 datasets on every processor. HDF5 itself only sets the room aside, or files
 * away chunks that are compressed already. */
#include "common/error.h"
#include "common/memory.h"
#include "plotfile/convert/deflate.h"
#include "plotfile/convert/target.h"
#include "plotfile/io/cursor.h"
#include "plotfile/io/parallel.h"
#include "plotfile/io/sink.h"

#include <stdlib.h>

enum { CHUNK_VALUES = 1 << 16, SMALLEST_CHUNK = 1 << 13, TASK_BYTES = 4 << 20 };

/* A small box keeps its variables together, so datasets of one level are filled side by side. */
enum { MOST_LANES = 10, MOST_WORKERS_WITH_LANES = 8 };

struct filler {
    struct cursor *cursor;
    struct sink sinks[MOST_LANES];
    unsigned char *chunks[MOST_LANES];
};

struct filling {
    struct conversion *conversion;
    const struct flat *flat; /* and those that follow it, which are of the same size */
    int lanes;
    int width;
    int64_t *starts; /* how many cells come before each box */
    int64_t task_values, lead;
    struct filler workers[PARALLEL_MOST];
};

struct flat flat_reserve(const struct conversion *conversion, const struct hdf5 *h5, hdf5_id group,
                         const char *name, int level, int first_variable, int variable_count)
{
    int compression = conversion->options->compression;
    struct flat flat = {
        .level = level, .first_variable = first_variable, .variable_count = variable_count};
    const struct plotfile_level *grid = &conversion->file->mesh.levels[level];
    flat.count = level_cells(grid) * variable_count;
    enum hdf5_type type = conversion->float32 ? HDF5_FLOAT32 : HDF5_FLOAT64;
    if (!compression || !flat.count) {
        flat.offset = h5->reserve(group, name, type, flat.count);
        return flat;
    }
    /* Whoever wants one box must inflate its chunk, so a chunk is not much more than a box. */
    flat.chunk = CHUNK_VALUES;
    while (flat.chunk > SMALLEST_CHUNK && flat.chunk / 2 >= flat.count / (int64_t)grid->box_count)
        flat.chunk /= 2;
    flat.chunk = flat.count < flat.chunk ? flat.count : flat.chunk;
    flat.dataset = h5->reserve_chunks(group, name, type, flat.count, flat.chunk, compression);
    return flat;
}

/* The longest part of BOX that starts at its cell number FIRST, has no gaps and fits in MOST. */
static struct plotfile_box run_from(const struct plotfile_box *box, int64_t first, int64_t most)
{
    if (first == 0 && box_cells(box) <= most)
        return *box;
    struct plotfile_box run;
    box_cell_at(box, first, run.lo);
    memcpy(run.hi, run.lo, sizeof run.hi);
    for (int axis = 0; axis < 3; axis++) {
        int64_t left = (int64_t)box->hi[axis] - run.lo[axis] + 1, take = left < most ? left : most;
        run.hi[axis] += (int32_t)take - 1;
        if (take < box_length(box, axis))
            break;
        most /= take;
    }
    return run;
}

static size_t box_holding(const struct filling *filling, int64_t value)
{
    size_t lo = 0, hi = filling->conversion->file->mesh.levels[filling->flat->level].box_count;
    while (hi - lo > 1) {
        size_t middle = (lo + hi) / 2;
        if (filling->starts[middle] * filling->flat->variable_count <= value)
            lo = middle;
        else
            hi = middle;
    }
    return lo;
}

static int put_values(const struct filling *filling, struct filler *worker, int lane, int64_t at,
                      const plotfile_value *values, int64_t count, struct error *err)
{
    const struct flat *flat = &filling->flat[lane];
    struct sink *sink = &worker->sinks[lane];
    conversion_watch(filling->conversion, values, count);
    if (flat->chunk) {
        if (!worker->chunks[lane])
            worker->chunks[lane] = xcalloc(CHUNK_VALUES, sizeof(double));
        if (at % flat->chunk == 0 && at + flat->chunk > flat->count)
            memset(worker->chunks[lane], 0, CHUNK_VALUES * sizeof(double));
        deflate_shuffle(worker->chunks[lane] + at % flat->chunk,
                        (struct planes){flat->chunk, filling->width}, values, count);
        return 0;
    }
    if (!sink->path && sink_open(sink, filling->conversion->draft, err) < 0)
        return -1;
    return sink_values(sink, flat->offset + at * filling->width, values, count, filling->width == 4,
                       err);
}

static int copy_values(struct filling *filling, struct filler *worker, int64_t first, int64_t end,
                       struct error *err)
{
    const struct flat *flat = filling->flat;
    const struct plotfile_box *boxes = filling->conversion->file->mesh.levels[flat->level].boxes;
    size_t box = box_holding(filling, first);
    for (int64_t at = first, count; at < end; at += count) {
        box += at == filling->starts[box + 1] * flat->variable_count;
        int64_t cells = box_cells(&boxes[box]),
                inside = at - filling->starts[box] * flat->variable_count;
        struct plotfile_box run =
            run_from(&boxes[box], inside % cells, end - at < PIECE_CELLS ? end - at : PIECE_CELLS);
        count = box_cells(&run);
        for (int lane = 0; lane < filling->lanes; lane++) {
            int variable = flat[lane].first_variable + (int)(inside / cells);
            const plotfile_value *values =
                cursor_read(worker->cursor, flat->level, box, variable, &run, err);
            if (!values || put_values(filling, worker, lane, at, values, count, err) < 0)
                return -1;
        }
    }
    return 0;
}

static int put_chunk(const struct filling *filling, struct filler *worker, int lane, int64_t first,
                     struct error *err)
{
    const char *output = filling->conversion->output;
    size_t size;
    void *packed =
        deflate_planes(worker->chunks[lane], (struct planes){filling->flat->chunk, filling->width},
                       filling->conversion->options->compression, &size);
    if (!packed)
        return error_set(err, "writing %s: zlib ran out of memory", output);
    const struct hdf5 *h5 = hdf5_enter(output, err);
    if (h5)
        h5->put_chunk(filling->flat[lane].dataset, first, packed, size);
    free(packed);
    return h5 ? hdf5_leave(output, err) : -1;
}

static int fill_task(void *context, int number, int64_t task, struct error *err)
{
    struct filling *filling = context;
    struct filler *worker = &filling->workers[number];
    const struct flat *flat = filling->flat;
    if (!worker->cursor)
        worker->cursor = cursor_open(filling->conversion->file);
    int64_t first = task * filling->task_values - filling->lead, end = first + filling->task_values;
    if (copy_values(filling, worker, first < 0 ? 0 : first, end < flat->count ? end : flat->count,
                    err) < 0)
        return -1;
    for (int lane = 0; lane < filling->lanes && flat->chunk; lane++)
        if (put_chunk(filling, worker, lane, first, err) < 0)
            return -1;
    return 0;
}

static int fill(struct filling *filling, const struct flat *flat, struct error *err)
{
    const struct plotfile_level *grid = &filling->conversion->file->mesh.levels[flat->level];
    if (!flat->count)
        return 0;
    filling->flat = flat;
    filling->starts = xcalloc(grid->box_count + 1, sizeof *filling->starts);
    for (size_t box = 0; box < grid->box_count; box++)
        filling->starts[box + 1] = filling->starts[box] + box_cells(&grid->boxes[box]);
    /* Tasks end on round offsets of the file, so that two threads share no page. */
    filling->task_values = flat->chunk ? flat->chunk : TASK_BYTES / filling->width;
    filling->lead = flat->chunk ? 0 : flat->offset % TASK_BYTES / filling->width;
    int64_t tasks = (filling->lead + flat->count - 1) / filling->task_values + 1;
    int most = filling->lanes > 1 ? MOST_WORKERS_WITH_LANES : PARALLEL_MOST;
    int status = parallel_for(tasks, most, fill_task, filling, err);
    free(filling->starts);
    return status;
}

int flat_finish(struct conversion *conversion, hdf5_id root, const struct flat *flats, size_t count,
                int status, struct error *err)
{
    struct error later;
    struct filling filling = {.conversion = conversion, .width = conversion->float32 ? 4 : 8};
    double bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += flats[i].chunk ? 0 : (double)flats[i].count * filling.width;
    if (status == 0)
        status = conversion_reserve(conversion, bytes, err);
    for (size_t i = 0; i < count && status == 0; i += filling.lanes) {
        filling.lanes = 1;
        while (filling.lanes < MOST_LANES && i + filling.lanes < count &&
               flats[i + filling.lanes].level == flats[i].level)
            filling.lanes++;
        status = fill(&filling, &flats[i], err);
    }
    for (struct filler *worker = filling.workers; worker < filling.workers + PARALLEL_MOST;
         worker++) {
        for (int lane = 0; lane < MOST_LANES; lane++) {
            status |= sink_close(&worker->sinks[lane], status ? &later : err);
            free(worker->chunks[lane]);
        }
        cursor_close(worker->cursor);
    }

    const struct hdf5 *h5 = hdf5_enter(conversion->output, &later);
    h5->flush(root);
    status |= hdf5_leave(conversion->output, status ? &later : err);
    for (size_t i = 0; i < count; i++)
        hdf5_release(flats[i].dataset);
    hdf5_release(root);
    return status;
}
