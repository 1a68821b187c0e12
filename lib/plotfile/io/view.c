/* view.c: values for the library's users: a copy of a region, or a view of a box. */
#include "common/error.h"
#include "common/memory.h"
#include "plotfile/io/cursor.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static int check_request(const struct plotfile *file, int level, int variable, struct error *err)
{
    if (level < 0 || level >= file->mesh.level_count)
        return error_set(err, "%s has no level %d", file->path, level);
    if (variable < 0 || variable >= file->mesh.variable_count)
        return error_set(err, "%s has no variable %d", file->path, variable);
    return 0;
}

int64_t plotfile_read(const struct plotfile *file, int level, int variable,
                      const struct plotfile_box *region, double *values, ptrdiff_t stride_j,
                      ptrdiff_t stride_k, struct error *err)
{
    if (check_request(file, level, variable, err) < 0)
        return -1;
    struct cursor *cursor = cursor_open(file);
    int64_t stored =
        cursor_read_region(cursor, level, variable, region, values, stride_j, stride_k, err);
    cursor_close(cursor);
    return stored;
}

static int map_box(struct plotfile_view *view, const struct data_file *data, int64_t offset,
                   const struct plotfile_box *stored, struct error *err)
{
    int64_t start = data->start + offset, lead = start % sysconf(_SC_PAGESIZE);
    size_t size = lead + box_cells(stored) * sizeof(double);
    int fd = open(data->path, O_RDONLY | O_CLOEXEC);
    char *block = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_SHARED, fd, start - lead);
    if (block == MAP_FAILED)
        error_system(err, "%s", data->path);
    if (fd >= 0)
        close(fd);
    if (block == MAP_FAILED)
        return -1;
    view->block = block;
    view->block_size = size;
    view->stride_j = box_length(stored, 0);
    view->stride_k = view->stride_j * box_length(stored, 1);
    view->values = (const plotfile_value *)(block + lead) +
                   box_offset(stored, view->box.lo[0], view->box.lo[1], view->box.lo[2]);
    return 0;
}

static int copy_box(struct plotfile_view *view, struct cursor *cursor, int level, size_t box,
                    int variable, struct error *err)
{
    view->copied = true;
    view->values = view->block = xcalloc(box_cells(&view->box), sizeof(double));
    view->stride_j = box_length(&view->box, 0);
    view->stride_k = view->stride_j * box_length(&view->box, 1);
    return cursor_copy(cursor, level, box, variable, &view->box, &view->box, view->block,
                       view->stride_j, view->stride_k, err);
}

int plotfile_view_open(struct plotfile_view *view, const struct plotfile *file, int level,
                       size_t box, int variable, struct error *err)
{
    *view = (struct plotfile_view){0};
    if (check_request(file, level, variable, err) < 0)
        return -1;
    if (box >= file->mesh.levels[level].box_count)
        return error_set(err, "%s has no box %zu on level %d", file->path, box, level);
    view->box = file->mesh.levels[level].boxes[box];

    const struct store *store = &file->stores[level];
    struct plotfile_box stored = source_stored_box(file, level, box);
    struct cursor *cursor = cursor_open(file);
    struct spot spot;
    int status = cursor_locate(cursor, level, box, variable, &spot, err);
    if (status == 0) {
        const struct data_file *data = &file->files[spot.file];
        bool mappable = store->encoding == ENCODING_FLOAT64 && !store->uncut && data->dataset <= 0;
        status = mappable ? map_box(view, data, spot.offset, &stored, err)
                          : copy_box(view, cursor, level, box, variable, err);
    }
    cursor_close(cursor);
    if (status < 0)
        plotfile_view_close(view);
    return status;
}

void plotfile_view_close(struct plotfile_view *view)
{
    if (view->copied)
        free(view->block);
    else if (view->block)
        munmap(view->block, view->block_size);
    *view = (struct plotfile_view){0};
}
