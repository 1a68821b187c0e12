/* Boxes, the index, the kernels, and writing then reading, each against the plainest way. */
#include "../../support/unit.h"
#include "common/error.h"
#include "common/memory.h"
#include "exercise.h"
#include "plotfile/io/box.h"
#include "plotfile/io/index.h"
#include "plotfile/io/kernels.h"

#include <stdlib.h>

static struct plotfile_box random_box(uint64_t *seed, int spread, int longest)
{
    struct plotfile_box box;
    for (int axis = 0; axis < 3; axis++) {
        box.lo[axis] = (int)random_below(seed, 2 * spread) - spread;
        box.hi[axis] = box.lo[axis] + (int)random_below(seed, longest);
    }
    return box;
}

static void the_index_finds_what_a_scan_finds(void **state)
{
    (void)state;
    static const size_t counts[] = {0, 1, 8, 9, 64, 65, 512, 700};
    static struct plotfile_box boxes[700];
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(boxes); i++)
        boxes[i] = random_box(&seed, 40, i % 50 ? 8 : 70);
    for (size_t round = 0; round < 400; round++) {
        size_t count = counts[round % COUNT_OF(counts)];
        struct box_index *index = box_index_create(boxes, count);
        struct plotfile_box region = random_box(&seed, 40, 60), shared;
        int found[COUNT_OF(boxes)] = {0};
        for (struct box_search search = box_search(index, &region); box_search_next(&search);)
            found[search.box]++;
        for (size_t i = 0; i < count; i++)
            assert_int_equal(found[i], box_intersect(&boxes[i], &region, &shared));
        box_index_destroy(index);
    }
}

static void pieces_tile_a_box_in_the_order_of_its_cells(void **state)
{
    (void)state;
    static const struct plotfile_box boxes[] = {
        {{0}, {31, 31, 31}},
        {{-5, -5, -5}, {40, 50, 60}},
        {{0}, {299, 299, 2}},
        {{-9}, {70000, 2, 1}},
    };
    for (const struct plotfile_box *box = boxes; box < boxes + COUNT_OF(boxes); box++) {
        int64_t done = 0;
        for (int64_t i = 0; i < box_piece_count(box); i++) {
            struct plotfile_box piece = box_piece(box, i);
            assert_in_range(box_cells(&piece), 1, PIECE_CELLS);
            assert_int_equal(box_offset(box, piece.lo[0], piece.lo[1], piece.lo[2]), done);
            done += box_cells(&piece);
            assert_int_equal(box_offset(box, piece.hi[0], piece.hi[1], piece.hi[2]), done - 1);
        }
        assert_int_equal(done, box_cells(box));
    }
}

static void the_kernels_see_a_special_value_in_any_lane(void **state)
{
    (void)state;
    enum { COUNT = 101, SUM = COUNT * (COUNT - 1) / 2 };
    static const double specials[] = {NAN, INFINITY, -1000};
    for (int place = 1; place < COUNT - 1; place++)
        for (size_t kind = 0; kind < COUNT_OF(specials); kind++) {
            double a[COUNT], b[COUNT], special = specials[kind];
            for (int i = 0; i < COUNT; i++)
                a[i] = b[i] = i;
            b[place] = special;
            bool finite = isfinite(special);
            struct tally tally = kernel_tally(b, COUNT);
            assert_true(tally.range.min == (finite ? special : 0) && tally.range.max == COUNT - 1);
            assert_true(tally.sum == SUM - place + (finite ? special : 0));
            assert_true(tally.nan_count == (kind == 0) && tally.inf_count == (kind == 1));
            struct gap gap = kernel_gap(a, b, COUNT);
            assert_true(gap.max == (finite ? place - special : 0) && gap.mismatches == !finite);
            assert_int_equal(kernel_gap(b, b, COUNT).mismatches, 0);
        }
}

enum { SIDE = 12, STRIDE_J = 15, STRIDE_K = 200 };

/* Two writers, as of two processes, share every box: one has the low half along x. */
static void write_in_halves(const struct plotfile_mesh *mesh, const double *field)
{
    struct error err;
    struct plotfile_storage storage = {.file_count = 2};
    struct plotfile_range ranges[3] = {EMPTY_RANGE, EMPTY_RANGE, EMPTY_RANGE};
    struct plotfile_draft *drafts[2] = {plotfile_draft_create("new", mesh, storage, &err)};
    drafts[1] = plotfile_draft_join(plotfile_draft_folder(drafts[0]), mesh, storage, &err);
    for (int half = 1; half >= 0; half--) {
        struct plotfile_writer *writer = plotfile_writer_open(drafts[half]);
        for (size_t box = 0; box < COUNT_OF(ranges); box++) {
            struct plotfile_box part = mesh->levels[0].boxes[box];
            *(half ? part.lo : part.hi) = SIDE / 2 - !half;
            const double *first =
                field + part.lo[0] + part.lo[1] * STRIDE_J + part.lo[2] * STRIDE_K;
            assert_int_equal(plotfile_write(writer, 0, box, 0, &part, first, STRIDE_J, STRIDE_K,
                                            &ranges[box], &err),
                             0);
        }
        assert_int_equal(plotfile_writer_close(writer, &err), 0);
    }
    assert_null(plotfile_open("new", &err));
    assert_int_equal(plotfile_draft_commit(drafts[1], ranges, &err), -1);
    assert_int_equal(plotfile_draft_commit(drafts[0], ranges, &err), 0);
    plotfile_draft_close(drafts[0]);
    plotfile_draft_close(drafts[1]);
}

static void any_region_reads_back_as_it_was_written(void **state)
{
    (void)state;
    static double field[SIDE * STRIDE_K], found[SIDE * STRIDE_K];
    for (size_t i = 0; i < COUNT_OF(field); i++)
        field[i] = (double)i + 1;
    struct plotfile_box boxes[] = {
        {{0, 0, 5}, {11, 11, 11}}, {{0}, {11, 2, 4}}, {{0, 3, 0}, {11, 11, 4}}};
    struct plotfile_level level = {
        .domain = {{0}, {11, 11, 11}}, .dx = {1, 1, 1}, .box_count = 3, .boxes = boxes};
    struct plotfile_mesh mesh = {.dim = 3,
                                 .prob_hi = {SIDE, SIDE, SIDE},
                                 .variable_count = 1,
                                 .variables = (char *[]){"u"},
                                 .level_count = 1,
                                 .levels = &level};
    exercise_begin(victims);
    write_in_halves(&mesh, field);

    struct error err;
    struct plotfile *file = plotfile_open("new", &err);
    uint64_t seed = 2;
    for (int round = 0; round < 200; round++) {
        struct plotfile_box region = random_box(&seed, SIDE / 2, SIDE), inside;
        bool any = box_intersect(&region, &level.domain, &inside);
        memset(found, 0, sizeof found);
        assert_int_equal(plotfile_read(file, 0, 0, &region, found, STRIDE_J, STRIDE_K, &err),
                         any ? box_cells(&inside) : 0);
        int origin = region.lo[0] + region.lo[1] * STRIDE_J + region.lo[2] * STRIDE_K;
        for (int64_t i = 0; any && i < box_cells(&inside); i++) {
            int32_t cell[3];
            box_cell_at(&inside, i, cell);
            int at = cell[0] + cell[1] * STRIDE_J + cell[2] * STRIDE_K;
            assert_true(found[at - origin] == field[at]);
        }
    }
    plotfile_close(file);
    exercise_end();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_finds_what_a_scan_finds),
        cmocka_unit_test(pieces_tile_a_box_in_the_order_of_its_cells),
        cmocka_unit_test(the_kernels_see_a_special_value_in_any_lane),
        cmocka_unit_test(any_region_reads_back_as_it_was_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
