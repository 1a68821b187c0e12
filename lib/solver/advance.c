/* advance.c: the order of passes and exchanges.
 *
 * Passes go forwards and backwards in turn. The planes that one finishes first are those that the
 * neighbour's next pass needs first, and the planes that it finishes last are needed last. So each
 * message along the outer axis has half a pass in which to arrive. */
#include "solver/field.h"

#include "solver/assert.h"
#include "solver/halo.h"
#include "solver/pass.h"

#include <omp.h>
#include <rankwise.h>

enum part { FIRST_HALF, SECOND_HALF, WHOLE };

struct share {
    struct pass pass;
    enum part part;
};

static void copy_halos(const struct field *field, int index, const void *context)
{
    (void)context;
    halo_copy(field->halo, index);
}

static void update_patch(const struct field *field, int index, const void *context)
{
    const struct share *share = context;
    const struct patch *patch = &field->patches[index];
    /* Here the first planes are final, and the far halo is still unread. */
    int64_t middle = field->partition.depth + box_length(&patch->owned, patch->outer_axis) / 2;
    int64_t front = share->part == SECOND_HALF ? middle : pass_start(&share->pass);
    int64_t end = share->part == FIRST_HALF ? middle : pass_end(&share->pass, patch);
    while (front < end) {
        front = pass_advance(&share->pass, patch, front, end);
        if (share->part != WHOLE && omp_get_thread_num() == 0)
            halo_progress(field->halo);
    }
}

static void update_patches(const struct field *field, const struct pass *pass, enum part part)
{
    RANKWISE_ZONE("sweep");
    field_each_patch(field, update_patch, &(struct share){*pass, part});
}

static void fill_local_halos(const struct field *field)
{
    RANKWISE_ZONE("halo copy");
    field_each_patch(field, copy_halos, NULL);
}

static void exchange_then_update(struct field *field, const struct pass *pass)
{
    fill_local_halos(field);
    halo_exchange(field->halo);
    update_patches(field, pass, WHOLE);
}

static void exchange_while_updating(struct field *field, const struct pass *pass, bool first,
                                    bool last)
{
    int onward = pass->direction, back = -onward;
    if (first)
        halo_begin(field->halo, onward, 0);
    halo_begin(field->halo, 0, 0);
    halo_begin(field->halo, back, 0);
    fill_local_halos(field);
    halo_end(field->halo, onward);
    halo_end(field->halo, 0);
    update_patches(field, pass, FIRST_HALF);

    halo_end(field->halo, back);
    if (!last)
        halo_begin(field->halo, back, onward * pass->steps);
    update_patches(field, pass, SECOND_HALF);
}

void field_advance(struct field *field, int64_t steps)
{
    RANKWISE_ZONE("advance");
    int depth = field->partition.depth;
    /* No pass is longer than the one before, so there is room for all if there is for the first.
     */
    struct pass pass = {
        .kernel = field->kernel,
        .stencil = turn_stencil(field->turn, &field->problem),
        .direction = field->height >= depth ? 1 : -1,
        .interleaved = field->interleaved,
    };
    int64_t count = (steps + depth - 1) / depth;
    for (int64_t left = count; left > 0; left--, pass.direction *= -1) {
        pass.steps = (int)((steps + left - 1) / left);
        steps -= pass.steps;
        HEAT_ASSERT(pass.steps >= 1 && pass.steps <= depth);
        if (field->overlap)
            exchange_while_updating(field, &pass, left == count, left == 1);
        else
            exchange_then_update(field, &pass);

        int moved = pass.direction * pass.steps;
        field->height -= moved;
        HEAT_ASSERT(field->height >= 0 && field->height <= patch_room(&field->partition));
        for (int index = 0; index < field->patch_count; index++)
            field->patches[index].cells = patch_cells_after(&field->patches[index], moved);
    }
}
