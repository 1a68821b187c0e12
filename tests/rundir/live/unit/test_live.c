#include "../../../support/unit.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "rundir/folder/run.h"
#include "rundir/live/board.h"
#include "rundir/live/pace.h"

#include <errno.h>
#include <stdlib.h>

static char out[64];
static struct error err;

static int make_out(void **state)
{
    (void)state;
    snprintf(out, sizeof out, "/tmp/rankwise-test-XXXXXX");
    return mkdtemp(out) ? 0 : -1;
}

static int remove_out(void **state)
{
    (void)state;
    return file_remove_tree(out, &err);
}

static struct run claim(uint64_t key)
{
    struct run run;
    assert_int_equal(run_choose(&run, out, "name", NULL), 0);
    assert_int_equal(board_claim(&run, key, &err), 0);
    return run;
}

static void nodes_of_one_launch_settle_on_one_folder(void **state)
{
    (void)state;
    assert_string_equal(claim(1).name, "name");
    assert_string_equal(claim(2).name, "name-2");
    assert_string_equal(claim(1).name, "name");
    assert_string_equal(claim(2).name, "name-2");
}

static void only_the_first_order_to_stop_stands(void **state)
{
    (void)state;
    struct run run = claim(1);
    struct orders orders;
    int64_t request;
    assert_int_equal(orders_begin_stop(run.folder, &(struct stop_order){.cause = 4, .status = 3}),
                     0);
    assert_int_equal(orders_begin_stop(run.folder, &(struct stop_order){.cause = 4, .status = 9}),
                     -1);
    assert_int_equal(errno, EEXIST);
    assert_int_equal(orders_ask_stacks(run.folder, &request), 0);
    assert_int_equal(orders_end_stop(run.folder), 0);
    assert_int_equal(orders_read(run.folder, &orders), 0);
    assert_true(orders.stop.status == 3 && orders.stop.end && orders.stacks_wanted == request);
}

static void a_damaged_heartbeat_is_passed_over(void **state)
{
    (void)state;
    struct run run = claim(1);
    struct beat_node *node = xcalloc(1, sizeof *node + 2 * sizeof *node->ranks);
    node->rank_count = node->job_ranks = 2;
    assert_int_equal(heartbeat_write(node, run.folder, "n1"), 0);
    struct heartbeats beats = {0};
    assert_int_equal(heartbeats_read(&beats, run.folder, &err), 0);
    assert_true(heartbeats_are_whole(&beats) && heartbeats_are_live(&beats));

    size_t size = heartbeat_size(node);
    char *path = xasprintf("%s/" BOARD_FOLDER "/n1.beat", run.folder), *bytes = xcalloc(size, 1);
    uint64_t seed = 1;
    for (int round = 0; round < 150; round++) {
        size_t kept = round % 4 ? size : random_below(&seed, (uint32_t)size);
        random_damage(&seed, memcpy(bytes, node, size), size);
        FILE *file = fopen(path, "w");
        fwrite(bytes, 1, kept, file);
        fclose(file);
        bool intact = kept == size && memcmp(bytes, node, size) == 0;
        assert_int_equal(heartbeats_read(&beats, run.folder, &err), intact ? 0 : -1);
    }
    heartbeats_clear(&beats);
    free(bytes);
    free(path);
    free(node);
}

/* The figures in share/doc/internals/saving.md. */
static void the_load_is_bounded_at_any_size(void **state)
{
    (void)state;
    const double bytes_a_rank = 100e3, slack = 1.001;
    for (int32_t nodes = 1; nodes <= 100000; nodes += 1 + nodes / 3) {
        double bytes = 128 * bytes_a_rank, save_s = pace_save_s(nodes, bytes, 0);
        assert_true(nodes / pace_orders_s(nodes) <= 200 * slack);
        assert_true(nodes / pace_heartbeat_s(nodes, 0.1) <= 50 * slack);
        assert_true(nodes / pace_save_s(nodes, 1, 0) <= 10 * slack);
        assert_true(nodes * bytes / save_s <= 20e6 * slack);
    }
}

int main(void)
{
#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_out, remove_out)
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(nodes_of_one_launch_settle_on_one_folder),
        IN_A_FOLDER(only_the_first_order_to_stop_stands),
        IN_A_FOLDER(a_damaged_heartbeat_is_passed_over),
        cmocka_unit_test(the_load_is_bounded_at_any_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
