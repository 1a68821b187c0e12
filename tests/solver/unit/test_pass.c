/* Passes of one patch against the plainest possible loop, bit for bit, with every kernel
 * and in every turn. */
#include "../../support/unit.h"

#include "solver/pass.h"
#include "solver/turn.h"

#include <math.h>
#include <stdlib.h>

/* The value at CELL, which may lie one past a face. */
static double value_at(const struct problem *problem, const double *values, const int32_t cell[3])
{
    int32_t inside[3] = {cell[0], cell[1], cell[2]};
    double scale = 1, offset = 0;
    for (int axis = 0; axis < 3; axis++) {
        int32_t last = problem->domain.hi[axis];
        if (cell[axis] >= 0 && cell[axis] <= last)
            continue;
        int side = cell[axis] < 0 ? LOW : HIGH, face = problem->face[side][axis];
        inside[axis] = (side == LOW) == (face == FACE_PERIODIC) ? last : 0;
        if (face == FACE_FIXED) {
            scale = -1;
            offset = 2 * problem->face_value[side][axis];
        }
    }
    return scale * values[box_offset(&problem->domain, inside[0], inside[1], inside[2])] + offset;
}

static void step_plainly(const struct problem *problem, double *values)
{
    double weights[3] = {problem_weight(problem, 0), problem_weight(problem, 1),
                         problem_weight(problem, 2)};
    double centre = 1 - 2 * (weights[0] + weights[1] + weights[2]);
    int64_t count = box_cells(&problem->domain);
    double *next = malloc(count * sizeof *next);
    for (int64_t offset = 0; offset < count; offset++) {
        next[offset] = centre * values[offset];
        for (int axis = 0; axis < (problem->dim == 3 ? 3 : 2); axis++) {
            int32_t cell[3];
            box_cell_at(&problem->domain, offset, cell);
            cell[axis] -= 1;
            double pair = value_at(problem, values, cell);
            cell[axis] += 2;
            next[offset] = fma(pair + value_at(problem, values, cell), weights[axis], next[offset]);
        }
    }
    memcpy(values, next, count * sizeof *next);
    free(next);
}

/* Mostly small, with one axis long enough for several segments, tiles or slabs. */
static struct problem random_problem(uint64_t *seed, int depth)
{
    struct problem problem = {.dim = 2 + (random_below(seed, 4) > 0), .diffusivity = 1};
    int long_axis = (int)random_below(seed, 4);
    for (int axis = 0; axis < 3; axis++) {
        bool used = axis < problem.dim, periodic = used && random_below(seed, 2);
        uint32_t longest = axis != long_axis ? 7 : axis == 0 ? 2200 : 150;
        int least = periodic ? depth : 1;
        problem.domain.hi[axis] = used ? least - 1 + (int32_t)random_below(seed, longest) : 0;
        problem.corner[HIGH][axis] = (double)box_length(&problem.domain, axis) * (1 + 0.1 * axis);
        for (int side = LOW; side <= HIGH; side++) {
            problem.face[side][axis] =
                periodic ? FACE_PERIODIC : FACE_FIXED + (int)random_below(seed, 2);
            problem.face_value[side][axis] = random_below(seed, 100) / 7.0;
        }
    }
    problem.dt = 0.9 * problem_stable_dt(&problem);
    return problem;
}

static struct turn random_turn(uint64_t *seed, int dim)
{
    struct turn turn = {{0, 1, 2}};
    for (int axis = 1; axis < dim; axis++) {
        uint32_t other = random_below(seed, axis + 1);
        turn.to[axis] = turn.to[other];
        turn.to[other] = axis;
    }
    return turn;
}

static void fill_periodic_halos(const struct problem *problem, const struct patch *patch)
{
    const struct array *cells = &patch->cells;
    for (int64_t offset = 0; offset < box_cells(&cells->box); offset++) {
        int32_t cell[3], source[3];
        box_cell_at(&cells->box, offset, cell);
        for (int axis = 0; axis < 3; axis++) {
            int32_t length = problem->domain.hi[axis] + 1;
            bool wraps = problem->face[LOW][axis] == FACE_PERIODIC;
            source[axis] = wraps ? (cell[axis] + length) % length : cell[axis];
        }
        *array_at(cells, cell) = *array_at(cells, source);
    }
}

/* With PARTS above 1, the rows are interleaved. */
static void check_problem(const struct kernel *kernel, int parts, uint64_t *seed)
{
    int depth = 1 + (int)random_below(seed, 9);
    struct problem problem, turned;
    struct turn turn;
    do {
        problem = random_problem(seed, depth);
        turn = random_turn(seed, problem.dim);
        turned = turn_problem(turn, &problem);
    } while (parts > 1 && (problem.dim < 3 || box_length(&turned.domain, 0) % parts));
    struct partition partition = partition_choose(&turned, 1, 1);
    partition.thin &= random_below(seed, 2);
    partition.patches[0] = 1;
    partition.depth = depth;
    struct patch patch = patch_plan(&turned, &partition, (struct patch_id){0});
    size_t bytes = patch.storage_cells * sizeof(double);
    patch_place(&patch, memset(aligned_alloc(64, bytes), 0, bytes));

    size_t count = box_cells(&problem.domain);
    double *expected = malloc(count * sizeof(double)), *found = malloc(count * sizeof(double));
    for (size_t i = 0; i < count; i++)
        expected[i] = random_below(seed, 1000000) / 3e5;
    struct array plain = array_dense(&problem.domain, expected);
    plain = turn_array(turn, &plain);
    array_copy(&patch.cells, &plain, &turned.domain);

    patch_interleave(&patch, parts);
    struct pass pass = {kernel, turn_stencil(turn, &problem), depth, -1, parts > 1};
    for (; pass.direction <= 1; pass.direction += 2) {
        fill_periodic_halos(&turned, &patch);
        int64_t end = pass_end(&pass, &patch);
        for (int64_t front = pass_start(&pass); front < end;)
            front = pass_advance(&pass, &patch, front, end);
        patch.cells = patch_cells_after(&patch, pass.direction * pass.steps);
        for (int step = 0; step < pass.steps; step++)
            step_plainly(&problem, expected);
        pass.steps = 1 + (int)random_below(seed, depth);
    }
    patch_interleave(&patch, box_length(&turned.domain, 0) / parts);
    plain.values = found;
    array_copy(&plain, &patch.cells, &turned.domain);
    if (memcmp(found, expected, count * sizeof(double)) != 0)
        fail_msg("%s differs up to cell %s at depth %d", kernel->name,
                 cell_text(problem.domain.hi, 3).text, depth);
    free(patch.storage);
    free(expected);
    free(found);
}

static void every_kernel_matches_a_plain_loop(void **state)
{
    (void)state;
    assert_non_null(kernel_available(0));
    for (int index = 0; kernel_available(index); index++) {
        uint64_t seed = 1;
        const struct kernel *kernel = kernel_available(index);
        for (int round = 0; round < 80; round++)
            check_problem(kernel, 1, &seed);
        for (int round = 0; kernel->interleaved_parts && round < 60; round++)
            check_problem(kernel, kernel->interleaved_parts, &seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_kernel_matches_a_plain_loop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
