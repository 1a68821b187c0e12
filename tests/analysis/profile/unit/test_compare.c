#include "simulate.h"

#include "analysis/merge/compare.h"
#include "common/error.h"

/* Ranks that spend INIT_S starting MPI, and the rest in two zones. */
static void add_run(struct run_comparison *comparison, int ranks, double init_s, double solve_s,
                    double output_s)
{
    for (int i = 0; i < ranks; i++) {
        struct segment *rank = simulate_rank(i, ranks, init_s + solve_s + output_s);
        simulate_calls(rank, CALL_Init, 1, 0, init_s);
        simulate_zone(rank, "solve", 1, solve_s, solve_s);
        simulate_zone(rank, "output", 1, output_s, output_s);
    }
    run_comparison_add(comparison, simulate_take());
}

/* Ends and clears COMPARISON, which must have just the regression that holds WORDS, or none. */
static void assert_regression(struct run_comparison *comparison, const char *words)
{
    struct error err;
    assert_int_equal(run_comparison_end(comparison, &err), 0);
    run_comparison_check(comparison, 10);
    assert_int_equal(comparison->regression_count, words != NULL);
    if (words)
        assert_contains(comparison->regressions[0], words);
    run_comparison_clear(comparison);
}

static void the_threshold_sees_what_the_program_does(void **state)
{
    (void)state;
    static const struct {
        double init_s, solve_s, output_s;
        const char *words;
    } cases[] = {{1, 10.5, 0.1, NULL},
                 {30, 10, 0.1, NULL},
                 {1, 10, 0.3, NULL},
                 {1, 5, 2, "zone output grew by 1900.0%"},
                 {1, 10.95, 0.5, "the working time grew by 13.4%"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct run_comparison comparison = {.mode = COMPARE_DIFF};
        add_run(&comparison, 2, 1, 10, 0.1);
        add_run(&comparison, 2, cases[i].init_s, cases[i].solve_s, cases[i].output_s);
        assert_regression(&comparison, cases[i].words);
    }
}

static void dying_early_is_no_speedup(void **state)
{
    (void)state;
    struct run_comparison comparison = {.mode = COMPARE_DIFF};
    add_run(&comparison, 1, 0, 10, 1);
    simulate_rank(0, 1, 1)->rank.state = RANK_SIGNALLED;
    run_comparison_add(&comparison, simulate_take());
    assert_regression(&comparison, "is incomplete");
}

static void scaling_is_against_the_smallest_run(void **state)
{
    (void)state;
    for (enum comparison_mode mode = COMPARE_STRONG; mode <= COMPARE_WEAK; mode++) {
        struct run_comparison comparison = {.mode = mode};
        struct error err;
        add_run(&comparison, 8, 3, 3, 2);
        add_run(&comparison, 2, 1, 8, 2);
        assert_int_equal(run_comparison_end(&comparison, &err), 0);
        assert_int_equal(comparison.runs[1].profile->ranks, 8);
        assert_near(comparison.runs[1].speedup, mode == COMPARE_STRONG ? 2 : 8);
        assert_near(comparison.runs[1].efficiency, mode == COMPARE_STRONG ? 0.5 : 2);
        run_comparison_clear(&comparison);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        simulated_test(the_threshold_sees_what_the_program_does),
        simulated_test(dying_early_is_no_speedup),
        simulated_test(scaling_is_against_the_smallest_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
