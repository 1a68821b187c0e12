/* What --scaling names as the limit. */
#include "play.h"

#include "analysis/merge/compare.h"
#include "common/error.h"

static void add_scaled(struct run_comparison *comparison, int ranks, const char *command)
{
    play_begin(ranks);
    for (int i = 0; i < ranks; i++) {
        players[i].segment->rank.command = segment_add_text(players[i].segment, command);
        players[i].now += 16.0 / ranks;
    }
    play_collective(CALL_Alltoall, ranks - 2);
    play_finish();
    run_comparison_add(comparison, simulate_take());
}

static void scaling_names_its_limit_and_refuses_other_programs(void **state)
{
    (void)state;
    struct error err;
    struct run_comparison comparison = {.mode = COMPARE_STRONG};
    add_scaled(&comparison, 2, "python3 -u a/flow.py 2");
    add_scaled(&comparison, 8, "/usr/bin/python b/flow.py 8");
    assert_int_equal(run_comparison_end(&comparison, &err), 0);
    assert_string_equal(comparison.runs[1].limit.factor, "transfer");
    assert_contains(comparison.runs[1].limit.place, "MPI_Alltoall");
    assert_near(comparison.runs[1].limit.computation, 1);
    run_comparison_clear(&comparison);

    comparison.mode = COMPARE_STRONG;
    add_scaled(&comparison, 2, "python3 flow.py");
    add_scaled(&comparison, 4, "python3 mesh.py");
    assert_int_equal(run_comparison_end(&comparison, &err), -1);
    assert_contains(err.text, "runs of one program");
    run_comparison_clear(&comparison);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        simulated_test(scaling_names_its_limit_and_refuses_other_programs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
