/* advance.c: the order of sweeps and exchanges.
 *
 * Sweeps go forwards and backwards in turn. The planes that one finishes first are those that the
 * neighbour's next sweep needs first, and the planes that it finishes last are needed last. So each
 * message along the outer axis has half a sweep in which to arrive. */
#include "solver/field.h"

#include "solver/assert.h"
#include "solver/halo.h"
#include "solver/sweep.h"

#include <omp.h>
#include <rankwise.h>

enum part { FIRST_HALF, SECOND_HALF, WHOLE };

struct job {
    struct sweep sweep;
    enum part part;
};

static void copy_halos(const struct field *field, int index, const void *context)
{
    (void)context;
    halo_copy(field->halo, index);
}

static void sweep_patch(const struct field *field, int index, const void *context)
{
    const struct job *job = context;
    const struct patch *patch = &field->patches[index];
    /* Here the first planes are final, and the far halo is still unread. */
    int64_t middle = field->partition.depth + box_length(&patch->owned, patch->outer_axis) / 2;
    int64_t front = job->part == SECOND_HALF ? middle : sweep_start(&job->sweep);
    int64_t end = job->part == FIRST_HALF ? middle : sweep_end(&job->sweep, patch);
    while (front < end) {
        front = sweep_on(&job->sweep, patch, front, end);
        if (job->part != WHOLE && omp_get_thread_num() == 0)
            halo_progress(field->halo);
    }
}

static void sweep_patches(const struct field *field, const struct sweep *sweep, enum part part)
{
    RANKWISE_ZONE("sweep");
    field_each_patch(field, sweep_patch, &(struct job){*sweep, part});
}

static void fill_local_halos(const struct field *field)
{
    RANKWISE_ZONE("halo copy");
    field_each_patch(field, copy_halos, NULL);
}

static void exchange_then_sweep(struct field *field, const struct sweep *sweep)
{
    fill_local_halos(field);
    halo_exchange(field->halo);
    sweep_patches(field, sweep, WHOLE);
}

static void exchange_while_sweeping(struct field *field, const struct sweep *sweep, bool first,
                                    bool last)
{
    int onward = sweep->direction, back = -onward;
    if (first)
        halo_begin(field->halo, onward, 0);
    halo_begin(field->halo, 0, 0);
    halo_begin(field->halo, back, 0);
    fill_local_halos(field);
    halo_end(field->halo, onward);
    halo_end(field->halo, 0);
    sweep_patches(field, sweep, FIRST_HALF);

    halo_end(field->halo, back);
    if (!last)
        halo_begin(field->halo, back, onward * sweep->steps);
    sweep_patches(field, sweep, SECOND_HALF);
}

void field_advance(struct field *field, int64_t steps)
{
    RANKWISE_ZONE("advance");
    int depth = field->partition.depth;
    /* No sweep is longer than the one before, so there is room for all if there is for the first.
     */
    struct sweep sweep = {
        .kernel = field->kernel,
        .stencil = turn_stencil(field->turn, &field->problem),
        .direction = field->height >= depth ? 1 : -1,
    };
    int64_t count = (steps + depth - 1) / depth;
    for (int64_t left = count; left > 0; left--, sweep.direction *= -1) {
        sweep.steps = (int)((steps + left - 1) / left);
        steps -= sweep.steps;
        HEAT_ASSERT(sweep.steps >= 1 && sweep.steps <= depth);
        if (field->overlap)
            exchange_while_sweeping(field, &sweep, left == count, left == 1);
        else
            exchange_then_sweep(field, &sweep);

        int moved = sweep.direction * sweep.steps;
        field->height -= moved;
        HEAT_ASSERT(field->height >= 0 && field->height <= patch_room(&field->partition));
        for (int index = 0; index < field->patch_count; index++)
            field->patches[index].cells = patch_cells_after(&field->patches[index], moved);
    }
}
