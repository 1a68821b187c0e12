/* Files are read and not mapped: a mapping counts against a job's memory, is slow on parallel file
 * systems, and ends the process if the file shrinks. */
#include "plotfile/io/cursor.h"

#include "common/error.h"
#include "common/memory.h"
#include "plotfile/io/index.h"
#include "plotfile/io/inflate.h"
#include "plotfile/io/record.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    OPEN_FILES = 8,
    SMALL_GAP = 2048,       /* is cheaper to read than to skip with another system call */
    LARGE_READ = 32 * 1024, /* gains nothing by reading ahead */
    MOST_AHEAD = 128 * 1024,
};

struct cursor {
    const struct plotfile *file;
    struct {
        int file, fd;
    } open[OPEN_FILES];
    struct inflater inflater;

    char *window;
    int window_file;
    int64_t window_start, window_end;
    int64_t asked_end; /* of the last request, to tell whether the next one follows it */
    int64_t ahead;

    double *values;
    double *decoded; /* a whole record that is not binary floating point */
    const struct place *decoded_place;
};

struct cursor *cursor_open(const struct plotfile *file)
{
    struct cursor *cursor = xcalloc(1, sizeof *cursor);
    cursor->file = file;
    cursor->window = xreallocarray(NULL, CURSOR_MOST_BYTES + RECORD_HEAD_BYTES, 1);
    cursor->values = xreallocarray(NULL, PIECE_CELLS, sizeof(double));
    cursor->window_file = -1;
    for (int i = 0; i < OPEN_FILES; i++)
        cursor->open[i].fd = -1;
    return cursor;
}

void cursor_close(struct cursor *cursor)
{
    if (!cursor)
        return;
    for (int i = 0; i < OPEN_FILES; i++)
        if (cursor->open[i].fd >= 0)
            close(cursor->open[i].fd);
    inflater_free(&cursor->inflater);
    free(cursor->window);
    free(cursor->values);
    free(cursor->decoded);
    free(cursor);
}

static int descriptor(struct cursor *cursor, int file)
{
    int *fd = &cursor->open[file % OPEN_FILES].fd, *owner = &cursor->open[file % OPEN_FILES].file;
    if (*fd >= 0 && *owner == file)
        return *fd;
    if (*fd >= 0)
        close(*fd);
    *owner = file;
    return *fd = open(cursor->file->files[file].path, O_RDONLY | O_CLOEXEC);
}

static int fill_window(struct cursor *cursor, int file, int64_t offset, int64_t size,
                       struct error *err)
{
    const struct data_file *data = &cursor->file->files[file];
    if (data->dataset > 0)
        return inflater_read(&cursor->inflater, data, offset, size, cursor->window, err);
    int fd = descriptor(cursor, file);
    for (int64_t done = 0; done < size;) {
        ssize_t got =
            fd < 0 ? -1
                   : pread(fd, cursor->window + done, size - done, data->start + offset + done);
        if (got < 0 && errno != EINTR)
            return error_system(err, "%s", data->path);
        if (got == 0)
            return error_set(err, "%s: it became shorter while it was read", data->path);
        done += got > 0 ? got : 0;
    }
    return 0;
}

const char *cursor_bytes(struct cursor *cursor, int file, int64_t offset, size_t size,
                         struct error *err)
{
    const struct data_file *data = &cursor->file->files[file];
    int64_t end = offset + (int64_t)size, gap = offset - cursor->asked_end;
    bool same_file = file == cursor->window_file;
    if (!same_file || gap < -RECORD_HEAD_BYTES || gap > SMALL_GAP)
        cursor->ahead = 0;
    else if (cursor->ahead < MOST_AHEAD)
        cursor->ahead += cursor->ahead / 2 + (int64_t)size;
    cursor->asked_end = end;
    if (same_file && offset >= cursor->window_start && end <= cursor->window_end)
        return cursor->window + (offset - cursor->window_start);

    if (end > data->size) {
        error_set(err,
                  "%s: data end at byte %" PRId64 ", but there are only %" PRId64
                  "; was it cut short?",
                  data->path, end, data->size);
        return NULL;
    }
    /* A little more than was asked for takes in the head of the next record. */
    end += size >= LARGE_READ ? RECORD_HEAD_BYTES
                              : (cursor->ahead < MOST_AHEAD ? cursor->ahead : MOST_AHEAD) / 8 * 8;
    cursor->window_file = -1;
    cursor->window_start = offset;
    cursor->window_end = end < data->size ? end : data->size;
    if (fill_window(cursor, file, offset, cursor->window_end - offset, err) < 0)
        return NULL;
    cursor->window_file = file;
    return cursor->window;
}

static int check_head(struct cursor *cursor, int level, size_t box, struct error *err)
{
    const struct plotfile *file = cursor->file;
    const struct store *store = &file->stores[level];
    struct place *place = &store->places[box];
    const struct data_file *data = &file->files[place->file];
    int64_t left = data->size - place->offset;
    size_t size = left < RECORD_HEAD_BYTES ? left : RECORD_HEAD_BYTES;
    const char *bytes = cursor_bytes(cursor, place->file, place->offset, size, err);
    struct record_head head = {.dim = file->mesh.dim};
    if (!bytes || record_parse_head(&head, bytes, size, data->path, place->offset, err) < 0)
        return -1;

    struct plotfile_box due = source_stored_box(file, level, box);
    if (!box_equal(&head.box, &due) || head.variable_count != file->stored_variables)
        return error_set(err,
                         "%s: the FAB header at byte %" PRId64 " has box %s with %d components, "
                         "but the level's header has %s with %d",
                         data->path, place->offset, box_text(&head.box, head.nodal, head.dim).text,
                         head.variable_count, box_text(&due, head.nodal, head.dim).text,
                         file->stored_variables);
    if (head.encoding != store->encoding)
        return error_set(err,
                         "%s: the FAB header at byte %" PRId64 " has another number format "
                         "than the level's first",
                         data->path, place->offset);
    if (box_cells(&due) * head.variable_count * encoding_width(head.encoding) > left - head.length)
        return error_set(err,
                         "%s: the data of box %zu on level %d run past the end; was it cut "
                         "short?",
                         data->path, box, level);
    place->line_length = head.length;
    return 0;
}

static int variable_slot(const struct plotfile *file, int variable)
{
    return file->variable_slots ? file->variable_slots[variable] : variable;
}

int cursor_locate(struct cursor *cursor, int level, size_t box, int variable, struct spot *spot,
                  struct error *err)
{
    const struct plotfile *file = cursor->file;
    const struct store *store = &file->stores[level];
    const struct place *place = &store->places[box];
    if (store->has_lines && !place->line_length && check_head(cursor, level, box, err) < 0)
        return -1;
    struct plotfile_box stored = source_stored_box(file, level, box);
    int slot = variable_slot(file, variable);
    *spot = (struct spot){place->file, place->offset + place->line_length};
    if (store->split)
        spot->file += slot;
    else
        spot->offset += slot * box_cells(&stored) * encoding_width(store->encoding);
    return 0;
}

static void widen(double *values, const char *bytes, int64_t count, enum encoding encoding)
{
    typedef float loose_float __attribute__((aligned(1), may_alias));
    typedef uint32_t loose_u32 __attribute__((aligned(1), may_alias));
    typedef uint64_t loose_u64 __attribute__((aligned(1), may_alias));
    switch (encoding) {
    case ENCODING_FLOAT32:
        for (int64_t i = 0; i < count; i++)
            values[i] = ((const loose_float *)bytes)[i];
        break;
    case ENCODING_FLOAT32_BIG:
        for (int64_t i = 0; i < count; i++) {
            uint32_t bits = __builtin_bswap32(((const loose_u32 *)bytes)[i]);
            values[i] = *(const loose_float *)&bits;
        }
        break;
    case ENCODING_FLOAT64_BIG:
        for (int64_t i = 0; i < count; i++)
            ((loose_u64 *)values)[i] = __builtin_bswap64(((const loose_u64 *)bytes)[i]);
        break;
    default:
        memcpy(values, bytes, count * sizeof *values);
    }
}

/* One variable of a record that is not binary floating point. */
static const double *decoded_values(struct cursor *cursor, int level, size_t box, int variable,
                                    struct error *err)
{
    const struct plotfile *file = cursor->file;
    const struct place *place = &file->stores[level].places[box];
    struct record_head head = {.encoding = file->stores[level].encoding,
                               .dim = file->mesh.dim,
                               .box = source_stored_box(file, level, box),
                               .variable_count = file->stored_variables};
    if (cursor->decoded_place != place || !cursor->decoded) {
        free(cursor->decoded);
        cursor->decoded_place = place;
        cursor->decoded = record_decode(&head, file->files[place->file].path,
                                        place->offset + place->line_length, err);
    }
    return cursor->decoded ? cursor->decoded + variable_slot(file, variable) * box_cells(&head.box)
                           : NULL;
}

/* A part of a stored box, as runs of values that lie together. */
struct runs {
    int64_t first, length;
    int64_t counts[2], strides[2];
};

static struct runs runs_of(const struct plotfile_box *stored, const struct plotfile_box *part,
                           const int32_t shift[3])
{
    struct runs runs = {
        .first = box_offset(stored, (int64_t)part->lo[0] + shift[0],
                            (int64_t)part->lo[1] + shift[1], (int64_t)part->lo[2] + shift[2]),
        .length = box_length(part, 0),
        .counts = {box_length(part, 1), box_length(part, 2)},
        .strides = {box_length(stored, 0), box_length(stored, 0) * box_length(stored, 1)},
    };
    for (int i = 0; i < 2 && runs.length == runs.strides[i]; i++) {
        runs.length *= runs.counts[i];
        runs.counts[i] = 1;
    }
    return runs;
}

/* Short runs that lie close are read several at once, gaps and all. */
static int gather(struct cursor *cursor, struct spot spot, struct runs runs, enum encoding encoding,
                  struct error *err)
{
    int64_t width = encoding_width(encoding), step = runs.strides[0] * width;
    int64_t run_bytes = runs.length * width;
    int64_t at_once = step - run_bytes > SMALL_GAP ? 1 : (CURSOR_MOST_BYTES - run_bytes) / step + 1;
    double *out = cursor->values;
    for (int64_t k = 0; k < runs.counts[1]; k++)
        for (int64_t j = 0; j < runs.counts[0]; j += at_once) {
            int64_t rows = runs.counts[0] - j < at_once ? runs.counts[0] - j : at_once;
            int64_t offset = spot.offset + (runs.first + k * runs.strides[1]) * width + j * step;
            const char *bytes =
                cursor_bytes(cursor, spot.file, offset, (rows - 1) * step + run_bytes, err);
            if (!bytes)
                return -1;
            for (int64_t row = 0; row < rows; row++, out += runs.length)
                widen(out, bytes + row * step, runs.length, encoding);
        }
    return 0;
}

const plotfile_value *cursor_read(struct cursor *cursor, int level, size_t box, int variable,
                                  const struct plotfile_box *part, struct error *err)
{
    const struct store *store = &cursor->file->stores[level];
    struct plotfile_box stored = source_stored_box(cursor->file, level, box);
    struct runs runs = runs_of(&stored, part, store->shift);
    struct spot spot;
    if (cursor_locate(cursor, level, box, variable, &spot, err) < 0)
        return NULL;

    if (store->encoding == ENCODING_FLOAT64 && runs.counts[0] * runs.counts[1] == 1)
        return (const plotfile_value *)cursor_bytes(cursor, spot.file, spot.offset + runs.first * 8,
                                                    runs.length * 8, err);
    if (store->encoding < ENCODING_TEXT)
        return gather(cursor, spot, runs, store->encoding, err) < 0 ? NULL : cursor->values;

    const double *decoded = decoded_values(cursor, level, box, variable, err);
    for (int64_t k = 0; decoded && k < runs.counts[1]; k++)
        for (int64_t j = 0; j < runs.counts[0]; j++)
            memcpy(cursor->values + (k * runs.counts[0] + j) * runs.length,
                   decoded + runs.first + j * runs.strides[0] + k * runs.strides[1],
                   runs.length * sizeof *decoded);
    return decoded ? cursor->values : NULL;
}

int cursor_copy(struct cursor *cursor, int level, size_t box, int variable,
                const struct plotfile_box *part, const struct plotfile_box *region, double *values,
                ptrdiff_t stride_j, ptrdiff_t stride_k, struct error *err)
{
    for (int64_t i = 0, count = box_piece_count(part); i < count; i++) {
        struct plotfile_box piece = box_piece(part, i);
        const plotfile_value *row = cursor_read(cursor, level, box, variable, &piece, err);
        if (!row)
            return -1;
        int64_t length = box_length(&piece, 0);
        for (int64_t k = piece.lo[2]; k <= piece.hi[2]; k++)
            for (int64_t j = piece.lo[1]; j <= piece.hi[1]; j++, row += length)
                memcpy(values + ((int64_t)piece.lo[0] - region->lo[0]) +
                           (j - region->lo[1]) * stride_j + (k - region->lo[2]) * stride_k,
                       (const void *)row, length * sizeof *values);
    }
    return 0;
}

int64_t cursor_read_region(struct cursor *cursor, int level, int variable,
                           const struct plotfile_box *region, double *values, ptrdiff_t stride_j,
                           ptrdiff_t stride_k, struct error *err)
{
    int64_t stored = 0;
    for (struct box_search search = box_search(source_index(cursor->file, level), region);
         box_search_next(&search); stored += box_cells(&search.shared))
        if (cursor_copy(cursor, level, search.box, variable, &search.shared, region, values,
                        stride_j, stride_k, err) < 0)
            return -1;
    return stored;
}
