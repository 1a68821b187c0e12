#include "solver/field.h"

#include "common/error.h"
#include "common/memory.h"
#include "solver/assert.h"
#include "solver/cuda/device.h"
#include "solver/halo.h"
#include "solver/world.h"

#include <rankwise.h>
#include <stdlib.h>

void field_each_patch(const struct field *field, patch_task *task, const void *context)
{
    /* Even a team of one takes longer to start than a small grid can spare. */
    if (field->partition.threads == 1) {
        for (int index = 0; index < field->patch_count; index++)
            task(field, index, context);
        return;
    }
#pragma omp parallel for schedule(static) num_threads(field->partition.threads)
    for (int index = 0; index < field->patch_count; index++)
        task(field, index, context);
}

static int create_patches(struct field *field, const struct problem *turned, bool for_gpu,
                          struct error *err)
{
    int rank = world_rank();
    field->patch_count = partition_patch_count(&field->partition, rank);
    field->patches = xcalloc(field->patch_count + 1, sizeof *field->patches);
    if (field->patch_count) {
        struct plotfile_box share = partition_rank_box(&field->partition, rank);
        field->owned = turn_box(turn_back(field->turn), &share);
    }
    size_t cells = 0;
    for (int index = 0; index < field->patch_count; index++) {
        field->patches[index] =
            patch_plan(turned, &field->partition, (struct patch_id){rank, index});
        cells += field->patches[index].storage_cells;
    }
    if (pages_map(&field->memory, cells, err) < 0)
        return -1;
    double *next = field->memory.cells;
    for (int index = 0; index < field->patch_count; index++) {
        patch_place(&field->patches[index], next);
        next += field->patches[index].storage_cells;
    }
    if (for_gpu)
        return 0;
    field->halo =
        halo_create(&field->partition, field->patches, rank, field->overlap, &halo_on_cpu, err);
    return field->halo ? 0 : -1;
}

static void poison_patch(const struct field *field, int index, const void *context)
{
    (void)context;
    patch_poison(&field->patches[index]);
}

static bool should_overlap(const struct field *field, const struct field_options *options)
{
    const struct partition *partition = &field->partition;
    int outer = problem_outer_axis(&field->problem);
    if (partition->ranks[outer] == 1 || partition_shortest(partition, outer) < 2 * partition->depth)
        return false;
    return options->overlap == OVERLAP_BETWEEN_NODES ? world_spans_nodes()
                                                     : options->overlap == OVERLAP_ALWAYS;
}

/* Halos are whole rows, so all ranks must lay theirs out alike. */
static bool can_interleave(const struct field *field)
{
    const struct partition *partition = &field->partition;
    int parts = field->kernel->interleaved_parts;
    int64_t width = box_length(&partition->domain, 0);
    return !world_any(!parts || field->problem.dim < 3 || width % parts ||
                      partition_shortest(partition, 0) < width);
}

struct field *field_create(const struct problem *problem, const struct field_options *options,
                           struct error *err)
{
    struct field *field = xcalloc(1, sizeof *field);
    field->problem = *problem;
    field->kernel = kernel_find(options->kernel);
    field->turn = options->for_gpu ? (struct turn){{0, 1, 2}} : turn_choose(problem);
    struct problem turned = turn_problem(field->turn, problem);
    int gpu_depth = problem->dim == 3 ? DEVICE_DEPTH_3D : DEVICE_DEPTH_2D;
    field->partition = options->for_gpu ? partition_one_patch_each(&turned, world_size(), gpu_depth)
                                        : partition_choose(&turned, world_size(), world_threads());
    field->overlap = !options->for_gpu && should_overlap(field, options);
    int status = field->kernel ? create_patches(field, &turned, options->for_gpu, err)
                               : error_set(err, "rank %d cannot run the %s kernel", world_rank(),
                                           options->kernel);
    if (world_agree(status, err) < 0 || !field->kernel) {
        field_destroy(field);
        return NULL;
    }
    field->can_interleave = !options->for_gpu && can_interleave(field);
    if (options->poison)
        field_each_patch(field, poison_patch, NULL);
    return field;
}

void field_destroy(struct field *field)
{
    if (!field)
        return;
    halo_destroy(field->halo);
    pages_unmap(&field->memory);
    free(field->patches);
    free(field);
}

static void interleave_patch(const struct field *field, int index, const void *parts)
{
    patch_interleave(&field->patches[index], *(const int64_t *)parts);
}

void field_expect_steps(struct field *field, int64_t steps)
{
    enum { WORTHWHILE_STEPS = 48 };
    if (field->interleaved ? steps > 0 : steps < WORTHWHILE_STEPS || !field->can_interleave)
        return;
    RANKWISE_ZONE("interleave");
    int64_t parts = field->kernel->interleaved_parts;
    if (field->interleaved)
        parts = box_length(&field->partition.domain, 0) / parts;
    field_each_patch(field, interleave_patch, &parts);
    field->interleaved = !field->interleaved;
}

struct array field_patch_cells(const struct field *field, int index)
{
    HEAT_ASSERT(!field->interleaved);
    const struct patch *patch = &field->patches[index];
    struct array cells = patch->cells;
    cells.box = patch->owned;
    cells.values = array_region(&patch->cells, &patch->owned);
    return turn_array(turn_back(field->turn), &cells);
}

static void transfer(const struct field *field, const struct array *array, bool into_field)
{
    HEAT_ASSERT(!field->interleaved);
    struct array turned = turn_array(field->turn, array);
    for (int index = 0; index < field->patch_count; index++) {
        const struct patch *patch = &field->patches[index];
        struct plotfile_box shared;
        if (box_intersect(&patch->owned, &turned.box, &shared))
            array_copy(into_field ? &patch->cells : &turned, into_field ? &turned : &patch->cells,
                       &shared);
    }
}

void field_get(const struct field *field, const struct array *array)
{
    transfer(field, array, false);
}

void field_put(const struct field *field, const struct array *array)
{
    transfer(field, array, true);
}
