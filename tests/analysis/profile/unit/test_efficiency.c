/* The factors of the efficiency, on simulated ranks whose every call is chosen. */
#include "play.h"

#include "analysis/tables/waits.h"
#include "common/memory.h"

static void a_chain_is_serialisation(void **state)
{
    (void)state;
    play_begin(MOST_RANKS);
    play_chain(3, 0);
    play_finish();
    const struct profile *profile = simulate_merge();
    assert_factors(profile, 1, 1.0 / MOST_RANKS, 1, 1e-4);
    assert_only_finding(profile, "serialisation");
    assert_true(fabs(profile->efficiency.lost_s[FACTOR_SERIALISATION] - 3 * 63 * 64) < 0.01);
}

static void all_three_losses_at_once(void **state)
{
    (void)state;
    play_begin(4);
    for (int step = 0; step < 8; step++) {
        for (int i = 0; i < 4; i++)
            players[i].now += (i == 0 ? 2 : 1) + (i == step % 4 ? 4 : 0);
        play_collective(CALL_Allreduce, 1.75);
    }
    play_finish();
    /* Of four steps: the average rank works for 9 s, the busiest for 12, and the last for 21. */
    const struct profile *profile = simulate_merge();
    assert_factors(profile, 9.0 / 12, 12.0 / 21, 21.0 / 28, 1e-4);
    const struct wait_row *site = first_row(profile, &waits_table);
    assert_true(fabs(site->moving_s - 14) < 1e-3 && fabs(site->waiting_s - 24) < 1e-3);
}

static void moving_data_is_transfer(void **state)
{
    (void)state;
    play_begin(2);
    for (int step = 0; step < 10; step++) {
        players[0].now += 1;
        players[1].now += 1;
        play_collective(CALL_Allreduce, 3);
    }
    play_finish();
    const struct profile *profile = simulate_merge();
    assert_factors(profile, 1, 1, 0.25, 1e-4);
    assert_only_finding(profile, "transfer");
}

static void threads_multiply_in(void **state)
{
    (void)state;
    struct efficiency efficiency = efficiency_unknown();
    efficiency.cores = 8;
    efficiency.span_s = 12.5;
    efficiency.mean_useful_s = efficiency.most_useful_s = 10;
    efficiency_of_ranks(&efficiency);
    efficiency_of_threads(&efficiency, 40, 10, 3);
    assert_near(efficiency.factors[FACTOR_SERIAL_CODE], 0.5);
    assert_near(efficiency.factors[FACTOR_THREAD_BALANCE], 0.75);
    assert_near(efficiency.factors[FACTOR_SYNCHRONISATION], 0.9);
    assert_near(efficiency.factors[FACTOR_PARALLEL], 0.27);
    assert_near(efficiency.lost_s[FACTOR_PARALLEL], 73);
    assert_int_equal(efficiency_worst(&efficiency), FACTOR_SERIAL_CODE);
}

static void zones_and_regions_have_their_own(void **state)
{
    (void)state;
    for (int i = 0; i < 2; i++) {
        struct segment *rank = simulate_rank(i, 2, 10);
        uint32_t outer = simulate_region(rank, "step", 0, 10);
        struct mpi_record *waits = simulate_calls(rank, CALL_Barrier, 1, 0, i ? 1 : 3);
        waits->zone = simulate_zone(rank, "solve", 1, 5, 5)->id;
        waits->region = simulate_region(rank, "inner", outer, 4);
    }
    json_t *json = json_loads(simulate_export(simulate_merge(), "json"), 0, NULL), *row;
    const struct {
        const char *name;
        double parallel, balance;
    } parts[] = {{"step", 0.8, 8.0 / 9}, {"solve", 0.6, 0.75}, {"step/inner", 0.5, 2.0 / 3}};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        assert_non_null(row = json_array_get(json_object_get(json, "zone_efficiency"), i));
        assert_string_equal(json_string_value(json_object_get(row, "name")), parts[i].name);
        assert_near(json_number_value(json_object_get(row, "parallel")), parts[i].parallel);
        assert_near(json_number_value(json_object_get(row, "load_balance")), parts[i].balance);
    }
    json_decref(json);
}

static void losses_are_given_in_a_unit_that_suits_the_run(void **state)
{
    (void)state;
    const struct {
        double work_s;
        const char *head, *row;
    } runs[] = {{0.05, "0.050 of 0.10 core-seconds lost (0.000014 core-hours)",
                 "0.050 core-seconds lost: some"},
                {72000, "20 of 40 core-hours lost, on 2 cores", "20 core-hours lost: some"}};
    for (size_t i = 0; i < COUNT_OF(runs); i++) {
        play_begin(2);
        players[1].now += runs[i].work_s * 1.0001;
        play_collective(CALL_Barrier, 0);
        play_finish();
        const char *text = simulate_export(simulate_merge(), "text");
        assert_contains(text, runs[i].head);
        assert_contains(text, runs[i].row);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        simulated_test(a_chain_is_serialisation),
        simulated_test(all_three_losses_at_once),
        simulated_test(moving_data_is_transfer),
        simulated_test(threads_multiply_in),
        simulated_test(zones_and_regions_have_their_own),
        simulated_test(losses_are_given_in_a_unit_that_suits_the_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
