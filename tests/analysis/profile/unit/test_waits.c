/* Replaying calls: who waited for whom, and how well windows stand for a run. */
#include "play.h"

#include "analysis/tables/waits.h"
#include "common/memory.h"

#include <stdlib.h>

static void a_wait_is_charged_through_a_chain_of_ranks(void **state)
{
    (void)state;
    play_begin(4);
    players[2].now += 10;
    play_message(2, 0, 0, 8);
    players[0].now += 0.5;
    play_message(0, 1, 0, 8);
    play_message(1, 3, 0, 8);
    play_finish();
    const struct profile *profile = simulate_merge();
    const struct code_row *late = first_row(profile, &late_code_table);
    assert_int_equal(late->time_s.max_rank, 2);
    assert_true(fabs(late->time_s.max - 3 * 10) < 1e-3 && fabs(late->time_s.sum - 31.5) < 1e-3);
    assert_int_equal(rankset_size(&late->ranks), 1);
    const struct code_row *critical = first_row(profile, &critical_path_table);
    assert_true(fabs(critical->time_s.sum - 10.5) < 1e-3);
}

static void a_large_send_waits_for_its_receiver(void **state)
{
    (void)state;
    play_begin(2);
    for (int step = 0; step < 10; step++) {
        players[0].now += 3;
        play_message(1, 0, 1, 1 << 20);
    }
    play_finish();
    const struct profile *profile = simulate_merge();
    assert_factors(profile, 0.5, 1, 0.75, 1e-4);
    const struct wait_row *site = first_row(profile, &waits_table);
    assert_string_equal(site->name, "MPI_Send");
    assert_true(fabs(site->waiting_s - 15) < 1e-3 && fabs(site->moving_s - 5) < 1e-3);
}

static void nodes_whose_clocks_differ(void **state)
{
    (void)state;
    const double skews_s[] = {-3600, 0.02};
    for (size_t i = 0; i < COUNT_OF(skews_s); i++) {
        play_begin(2);
        simulate_host(players[1].segment, "node1", NULL);
        players[1].segment->rank.start_unix_ns += (int64_t)(skews_s[i] * 1e9);
        play_chain(100, 0.25);
        play_finish();
        assert_factors(simulate_merge(), 1, 0.5, 0.8, 0.01);
    }
}

static void windows_stand_for_the_whole_run(void **state)
{
    (void)state;
    play_begin(4);
    for (int window = 0; window < 4; window++) {
        if (window)
            play_hide(false);
        play_chain(5, 0.25);
        play_hide(true);
        play_chain(95, 0.25);
    }
    play_finish();
    const struct profile *profile = simulate_merge();
    assert_factors(profile, 1, 0.25, 0.8, 0.01);
    assert_contains(simulate_export(profile, "text"), "estimated from 5% of the run");
}

static void what_the_windows_missed_is_not_guessed(void **state)
{
    (void)state;
    play_begin(2);
    play_collective(CALL_Barrier, 1e-6);
    play_hide(true);
    players[0].now += 1;
    players[1].now += 1;
    play_collective(CALL_Alltoall, 4);
    players[0].totals[CALL_Alltoall]->bytes_sent = 1 << 30;
    play_finish();
    const struct profile *profile = simulate_merge();
    assert_true(isnan(profile->efficiency.factors[FACTOR_TRANSFER]));
    assert_contains(simulate_export(profile, "json"), "\"transfer\": null");
    const char *text = simulate_export(profile, "text");
    assert_contains(text, "Efficiency is only 20%, and the cause could not be told: too few");
    assert_null(strstr(text, "No findings"));
}

/* A save can catch windows while they are being thinned. */
static void damaged_windows_give_fractions_or_nothing(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 200; round++) {
        play_begin(3);
        simulate_host(players[round % 3].segment, round % 2 ? "node1" : "node0", NULL);
        play_chain(4, 0.1);
        play_finish();
        for (int hit = 0; hit < 1 + round / 4; hit++) {
            struct segment *segment = players[hit % 3].segment;
            uint8_t *bytes = (uint8_t *)SEGMENT_RECORDS(segment, window);
            size_t size = segment_count(segment, TABLE_window) * sizeof(struct window_record);
            bytes[(size_t)rand_r(&seed) % size] = (uint8_t)(rand_r(&seed) % (hit % 2 ? 6 : 256));
        }
        const struct profile *profile = simulate_merge();
        for (int i = 0; i < FACTOR_COUNT; i++)
            assert_false(profile->efficiency.factors[i] < 0 || profile->efficiency.factors[i] > 1);
        assert_contains(simulate_export(profile, "text"), "Efficiency");
    }
}

static void stalls_between_the_windows_are_transfer(void **state)
{
    (void)state;
    play_begin(2);
    for (int window = 0; window < 4; window++) {
        if (window)
            play_hide(false);
        play_chain(10, 0);
        play_hide(true);
        play_chain(90, 0);
        play_collective(CALL_Barrier, 50);
    }
    play_finish();
    assert_factors(simulate_merge(), 1, 0.5, 0.8, 0.01);
}

static void a_stall_as_a_window_opens_is_not_scaled_up(void **state)
{
    (void)state;
    play_begin(2);
    for (int window = 0; window < 4; window++) {
        if (window)
            play_hide(false);
        players[1].hidden = true; /* its send came before the window */
        play_message(1, 0, 50, 8);
        players[1].hidden = false;
        play_chain(20, 0);
        play_hide(true);
        play_chain(80, 0);
    }
    play_finish();
    assert_factors(simulate_merge(), 1, 0.5, 0.8, 0.03);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        simulated_test(a_wait_is_charged_through_a_chain_of_ranks),
        simulated_test(a_large_send_waits_for_its_receiver),
        simulated_test(nodes_whose_clocks_differ),
        simulated_test(windows_stand_for_the_whole_run),
        simulated_test(what_the_windows_missed_is_not_guessed),
        simulated_test(damaged_windows_give_fractions_or_nothing),
        simulated_test(stalls_between_the_windows_are_transfer),
        simulated_test(a_stall_as_a_window_opens_is_not_scaled_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
