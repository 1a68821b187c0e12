#include "solver/initial.h"

#include "common/error.h"
#include "common/memory.h"
#include "solver/checkpoint.h"
#include "solver/mix.h"
#include "solver/world.h"

#include <math.h>
#include <rankwise.h>
#include <stdlib.h>

/* The slowest wave that the two faces allow, at PLACE from 0 to 1. */
static double lowest_mode(int low_face, int high_face, double place)
{
    if (low_face == FACE_PERIODIC)
        return sin(2 * M_PI * place);
    double angle = (low_face == high_face ? M_PI : M_PI / 2) * place;
    return low_face == FACE_FIXED ? sin(angle) : cos(angle);
}

/* Every shape but the random one is a product of one factor for each axis. */
static double factor(const struct problem *problem, const struct initial *initial, int axis,
                     int32_t index)
{
    if (axis >= problem->dim)
        return 1;
    double cells = index - problem->domain.lo[axis] + 0.5;
    double position = problem->corner[LOW][axis] + cells * problem_dx(problem, axis);
    double distance = fabs(position - initial->centre[axis]) / initial->width;
    switch (initial->shape) {
    case SHAPE_GAUSSIAN:
        return exp(-distance * distance);
    case SHAPE_MODE:
        return lowest_mode(problem->face[LOW][axis], problem->face[HIGH][axis],
                           cells / (double)box_length(&problem->domain, axis));
    case SHAPE_BOX:
        return distance <= 1;
    default:
        return 1;
    }
}

/* One for each cell of BOX along AXIS, for the caller to free. */
static double *factors_along(const struct problem *problem, const struct initial *initial,
                             const struct plotfile_box *box, int axis)
{
    double *factors = xcalloc(box_length(box, axis), sizeof *factors);
    for (int32_t i = box->lo[axis]; i <= box->hi[axis]; i++)
        factors[i - box->lo[axis]] = factor(problem, initial, axis, i);
    return factors;
}

static void fill_product(const struct field *field, int index, const void *context)
{
    const struct initial *initial = context;
    struct array cells = field_patch_cells(field, index);
    const struct plotfile_box *box = &cells.box;
    double *along_x = factors_along(&field->problem, initial, box, 0);
    double *along_y = factors_along(&field->problem, initial, box, 1);
    int64_t width = box_length(box, 0), stride = cells.stride[0];
    for (int32_t k = box->lo[2]; k <= box->hi[2]; k++) {
        double in_plane = initial->amplitude * factor(&field->problem, initial, 2, k);
        for (int32_t j = box->lo[1]; j <= box->hi[1]; j++) {
            double base = initial->base, in_row = in_plane * along_y[j - box->lo[1]];
            double *row = array_at(&cells, (int32_t[]){box->lo[0], j, k});
#pragma omp simd
            for (int64_t i = 0; i < width; i++)
                row[i * stride] = base + in_row * along_x[i];
        }
    }
    free(along_x);
    free(along_y);
}

static void fill_random(const struct field *field, int index, const void *context)
{
    const struct initial *initial = context;
    struct array cells = field_patch_cells(field, index);
    const struct plotfile_box *box = &cells.box;
    for (int32_t k = box->lo[2]; k <= box->hi[2]; k++)
        for (int32_t j = box->lo[1]; j <= box->hi[1]; j++) {
            double *row = array_at(&cells, (int32_t[]){box->lo[0], j, k});
            int64_t first = box_offset(&field->problem.domain, box->lo[0], j, k);
            for (int64_t i = 0; i < box_length(box, 0); i++)
                row[i * cells.stride[0]] = initial->base + initial->amplitude * 0x1p-53 *
                                                               (double)(mix_bits(first + i) >> 11);
        }
}

/* Touch each page from the thread that will update it, before one thread reads a file into all. */
static void claim_pages(const struct field *field, int index, const void *context)
{
    (void)context;
    const struct patch *patch = &field->patches[index];
    volatile double *cells = patch->storage;
    for (size_t i = 0; i < patch->storage_cells; i += 4096 / sizeof(double))
        cells[i] = cells[i];
}

static int read_cells(struct plotfile *file, const struct initial *initial,
                      const struct array *cells, struct error *err)
{
    int64_t count = plotfile_read(file, 0, initial->variable, &cells->box, cells->values,
                                  cells->stride[1], cells->stride[2], err);
    if (count >= 0 && count != box_cells(&cells->box))
        return error_set(err, "the boxes of %s overlap or leave holes", initial->path);
    return count < 0 ? -1 : 0;
}

/* A plotfile is read in rows along x, so cells that lie otherwise go through a buffer. */
static int read_turned_cells(struct plotfile *file, const struct initial *initial,
                             const struct array *cells, struct error *err)
{
    double *buffer = xreallocarray(NULL, PIECE_CELLS, sizeof *buffer);
    int status = 0;
    for (int64_t number = 0; number < box_piece_count(&cells->box) && status == 0; number++) {
        struct plotfile_box piece = box_piece(&cells->box, number);
        struct array values = array_dense(&piece, buffer);
        if ((status = read_cells(file, initial, &values, err)) == 0)
            array_copy(cells, &values, &piece);
    }
    free(buffer);
    return status;
}

static int read_plotfile(struct field *field, const struct initial *initial, struct error *err)
{
    struct plotfile *file = plotfile_open(initial->path, err);
    int status = file ? 0 : -1;
    for (int index = 0; index < field->patch_count && status == 0; index++) {
        struct array cells = field_patch_cells(field, index);
        status =
            (cells.stride[0] == 1 ? read_cells : read_turned_cells)(file, initial, &cells, err);
    }
    plotfile_close(file);
    return world_agree(status, err);
}

int initial_fill(struct field *field, const struct initial *initial, struct error *err)
{
    RANKWISE_ZONE("initial field");
    if (initial->source == FROM_SHAPE) {
        field_each_patch(field, initial->shape == SHAPE_RANDOM ? fill_random : fill_product,
                         initial);
        return 0;
    }
    field_each_patch(field, claim_pages, NULL);
    return initial->source == FROM_PLOTFILE ? read_plotfile(field, initial, err)
                                            : checkpoint_read(field, initial->path, err);
}
