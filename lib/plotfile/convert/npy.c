/* npy.c: the whole domain at the finest level, as a NumPy array indexed [i, j, k] or, with several
 * variables, [i, j, k, variable]. Where that level has no box, coarser cells are repeated. */
#include "common/error.h"
#include "common/memory.h"
#include "plotfile/convert/target.h"
#include "plotfile/io/cursor.h"
#include "plotfile/io/index.h"
#include "plotfile/io/parallel.h"
#include "plotfile/io/sink.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* A slab is thick, so that a small box is read in few parts. */
enum { HEADER_BYTES = 128, SLAB_VALUES = 1 << 20, MOST_WORKERS = 6 };

struct coverer {
    struct cursor *cursor;
    struct sink sink;
    double *values;
    int32_t *columns;
};

struct covering {
    struct conversion *conversion;
    int finest;
    struct plotfile_box array;
    int group; /* how many variables a slab holds */
    int64_t shape[3], counts[3];
    atomic_bool has_gaps;
    struct coverer workers[PARALLEL_MOST];
};

/* Stands where no box has been. Values on disk are not signalling NaNs of just this payload. */
static const uint64_t unset = 0x7ff4a5a5a5a5a5a5;

static int32_t coarse_index(const struct plotfile_mesh *mesh, int level, int axis, int64_t fine)
{
    const struct plotfile_box *from = &mesh->levels[mesh->level_count - 1].domain;
    const struct plotfile_box *to = &mesh->levels[level].domain;
    return to->lo[axis] +
           (int32_t)((fine - from->lo[axis]) / (box_length(from, axis) / box_length(to, axis)));
}

/* Repeat the VALUES of PIECE, on a coarser level, over the cells of SLAB that it covers. */
static void spread(const struct covering *covering, struct coverer *worker, int level,
                   const struct plotfile_box *piece, const plotfile_value *values,
                   const struct plotfile_box *slab, double *out)
{
    const struct plotfile_mesh *mesh = &covering->conversion->file->mesh;
    struct plotfile_box fine = mesh_rescale(mesh, piece, level, covering->finest);
    box_intersect(&fine, slab, &fine);
    int64_t length = box_length(&fine, 0);
    for (int64_t i = 0; i < length; i++)
        worker->columns[i] = coarse_index(mesh, level, 0, fine.lo[0] + i) - piece->lo[0];
    for (int64_t k = fine.lo[2]; k <= fine.hi[2]; k++)
        for (int64_t j = fine.lo[1]; j <= fine.hi[1]; j++) {
            const plotfile_value *from =
                values + box_offset(piece, piece->lo[0], coarse_index(mesh, level, 1, j),
                                    coarse_index(mesh, level, 2, k));
            double *to = out + box_offset(slab, fine.lo[0], j, k);
            for (int64_t i = 0; i < length; i++)
                to[i] = from[worker->columns[i]];
        }
}

static int cover_part(const struct covering *covering, struct coverer *worker, int level,
                      const struct box_search *found, int variable, const struct plotfile_box *slab,
                      double *out, struct error *err)
{
    if (level == covering->finest)
        return cursor_copy(worker->cursor, level, found->box, variable, &found->shared, slab, out,
                           box_length(slab, 0), box_length(slab, 0) * box_length(slab, 1), err);
    for (int64_t i = 0, count = box_piece_count(&found->shared); i < count; i++) {
        struct plotfile_box piece = box_piece(&found->shared, i);
        const plotfile_value *values =
            cursor_read(worker->cursor, level, found->box, variable, &piece, err);
        if (!values)
            return -1;
        spread(covering, worker, level, &piece, values, slab, out);
    }
    return 0;
}

static int cover(struct covering *covering, struct coverer *worker, const struct plotfile_box *slab,
                 int first, int count, struct error *err)
{
    const struct plotfile *file = covering->conversion->file;
    int64_t cells = box_cells(slab);
    for (int64_t i = 0; i < cells * count; i++)
        memcpy(&worker->values[i], &unset, sizeof unset);
    for (int level = 0; level <= covering->finest; level++) {
        struct plotfile_box region = mesh_rescale(&file->mesh, slab, covering->finest, level);
        for (struct box_search search = box_search(source_index(file, level), &region);
             box_search_next(&search);)
            for (int i = 0; i < count; i++)
                if (cover_part(covering, worker, level, &search, first + i, slab,
                               worker->values + i * cells, err) < 0)
                    return -1;
    }
    for (int64_t i = 0; i < cells * count; i++) {
        uint64_t bits;
        memcpy(&bits, &worker->values[i], sizeof bits);
        if (bits == unset) {
            worker->values[i] = NAN;
            atomic_store_explicit(&covering->has_gaps, true, memory_order_relaxed);
        }
    }
    return 0;
}

static int write_slab(const struct covering *covering, struct coverer *worker,
                      const struct plotfile_box *slab, int first, int count, struct error *err)
{
    struct conversion *conversion = covering->conversion;
    int64_t plane = box_length(slab, 0) * box_length(slab, 1), width = conversion->float32 ? 4 : 8;
    const double *values = worker->values;
    conversion_watch(conversion, values, box_cells(slab) * count);
    for (int variable = first; variable < first + count; variable++)
        for (int64_t k = slab->lo[2]; k <= slab->hi[2]; k++, values += plane) {
            int64_t at = variable * box_cells(&covering->array) +
                         box_offset(&covering->array, slab->lo[0], slab->lo[1], k);
            if (sink_values(&worker->sink, HEADER_BYTES + at * width, values, plane,
                            conversion->float32, err) < 0)
                return -1;
        }
    return 0;
}

static int cover_task(void *context, int number, int64_t task, struct error *err)
{
    struct covering *covering = context;
    struct coverer *worker = &covering->workers[number];
    const struct plotfile *file = covering->conversion->file;
    if (!worker->cursor) {
        worker->cursor = cursor_open(file);
        worker->values = xreallocarray(NULL, SLAB_VALUES, sizeof(double));
        worker->columns = xreallocarray(NULL, covering->shape[0], sizeof(int32_t));
        if (sink_open(&worker->sink, covering->conversion->draft, err) < 0)
            return -1;
    }
    struct plotfile_box slab = covering->array;
    for (int axis = 0; axis < 3; axis++) {
        slab.lo[axis] += (int32_t)(task % covering->counts[axis] * covering->shape[axis]);
        if (box_length(&slab, axis) > covering->shape[axis])
            slab.hi[axis] = (int32_t)(slab.lo[axis] + covering->shape[axis] - 1);
        task /= covering->counts[axis];
    }
    int first = (int)task * covering->group, left = file->mesh.variable_count - first;
    int count = left < covering->group ? left : covering->group;
    return cover(covering, worker, &slab, first, count, err) < 0
               ? -1
               : write_slab(covering, worker, &slab, first, count, err);
}

/* Each plane of a slab lies together in the array. Returns how many tasks there are. */
static int64_t plan_slabs(struct covering *covering)
{
    const struct plotfile_mesh *mesh = &covering->conversion->file->mesh;
    const struct plotfile_level *grid = &mesh->levels[covering->finest];
    const struct plotfile_box *typical = grid->box_count ? &grid->boxes[0] : &covering->array;
    int64_t *shape = covering->shape, tasks = 1;
    shape[0] = (int64_t)fmin(box_length(&covering->array, 0), SLAB_VALUES);
    covering->group = (int)fmax(
        1, fmin(mesh->variable_count, SLAB_VALUES / ((double)shape[0] * box_length(typical, 1) *
                                                     box_length(typical, 2))));
    int64_t rows = SLAB_VALUES / shape[0] / covering->group;
    int64_t depth =
        (int64_t)fmax(1, fmin(box_length(typical, 2), (double)rows / box_length(typical, 1)));
    shape[1] = rows / depth;
    if (shape[1] > box_length(typical, 1))
        shape[1] -= shape[1] % box_length(typical, 1);
    shape[1] = (int64_t)fmin(shape[1], box_length(&covering->array, 1));
    shape[2] = rows / shape[1] / depth * depth;
    for (int axis = 0; axis < 3; axis++)
        tasks *= covering->counts[axis] =
            (box_length(&covering->array, axis) - 1) / shape[axis] + 1;
    return tasks * ((mesh->variable_count - 1) / covering->group + 1);
}

static int write_header(const struct covering *covering, struct error *err)
{
    static const char magic[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_BYTES - 10, 0};
    const struct conversion *conversion = covering->conversion;
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    char header[HEADER_BYTES], *end = header + sizeof header,
                               *at = mempcpy(header, magic, sizeof magic);
    at += snprintf(at, end - at, "{'descr': '<f%d', 'fortran_order': True, 'shape': (",
                   conversion->float32 ? 4 : 8);
    for (int axis = 0; axis < mesh->dim; axis++)
        at += snprintf(at, end - at, "%" PRId64 ", ", box_length(&covering->array, axis));
    if (mesh->variable_count > 1)
        at += snprintf(at, end - at, "%d", mesh->variable_count);
    at += snprintf(at, end - at, ")}");
    memset(at, ' ', end - at);
    end[-1] = '\n';

    struct sink sink = {0};
    struct error later;
    bool failed = sink_open(&sink, conversion->draft, err) < 0 ||
                  sink_bytes(&sink, 0, header, sizeof header, err) < 0;
    return sink_close(&sink, failed ? &later : err) < 0 || failed ? -1 : 0;
}

static void remark_on_array(struct conversion *conversion, bool has_gaps)
{
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    char names[512] = "";
    size_t used = 0;
    for (int i = 0; i < mesh->variable_count && used < sizeof names; i++)
        used +=
            snprintf(names + used, sizeof names - used, "%s%s", i ? ", " : "", mesh->variables[i]);
    conversion_remark(conversion, "the array is level %d, without its coordinates or time; %s %s%s",
                      mesh->level_count - 1,
                      mesh->variable_count > 1 ? "its last axis is" : "it holds", names,
                      used < sizeof names ? "" : "...");
    conversion_drop_particles(conversion, ".npy");
    if (has_gaps)
        conversion_remark(conversion, "cells that no box covers are NaN");
}

int conversion_write_npy(struct conversion *conversion, struct error *err)
{
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    struct covering covering = {.conversion = conversion, .finest = mesh->level_count - 1};
    const struct plotfile_level *grid = &mesh->levels[covering.finest];
    if (!mesh->variable_count)
        return error_set(err, "%s has no variables", conversion->file->path);
    if (level_is_nodal(grid) && covering.finest)
        return error_set(err, "%s: nodes cannot be repeated to fill a finer level; use --level 0",
                         conversion->file->path);
    covering.array = grid->domain;
    for (int axis = 0; axis < 3; axis++)
        covering.array.hi[axis] += grid->nodal[axis];
    double bytes = box_size(&covering.array) * mesh->variable_count * (conversion->float32 ? 4 : 8);
    if (conversion_reserve(conversion, bytes, err) < 0)
        return error_prefix(err, "choose a coarser --level or a --region");

    struct error later;
    int status = write_header(&covering, err);
    if (status == 0)
        status = parallel_for(plan_slabs(&covering), MOST_WORKERS, cover_task, &covering, err);
    for (struct coverer *worker = covering.workers; worker < covering.workers + MOST_WORKERS;
         worker++) {
        status |= sink_close(&worker->sink, status ? &later : err);
        cursor_close(worker->cursor);
        free(worker->values);
        free(worker->columns);
    }
    remark_on_array(conversion, covering.has_gaps);
    return status;
}
