/* What is said about an inefficient run, and what is not. */
#include "play.h"

static void a_busy_machine_is_not_the_programs_fault(void **state)
{
    (void)state;
    play_begin(2);
    play_chain(10, 0);
    play_finish();
    players[0].segment->rank.queued_ns = players[1].segment->rank.queued_ns = (int64_t)ticks_of(5);
    const struct profile *profile = simulate_merge();
    assert_int_equal(profile->finding_count, 0);
    assert_contains(simulate_export(profile, "text"), "could not be told: ranks waited for a core");
}

static void play_dispatch(double last_workers_s)
{
    play_begin(4);
    for (int step = 0; step < 10; step++)
        for (int i = 1; i < 4; i++) {
            play_message(i, 0, 0, 8);
            play_message(0, i, 0, 8);
            players[i].now += i == 3 ? last_workers_s : 1;
        }
    play_finish();
}

static void a_dispatcher_is_healthy_if_its_workers_are_even(void **state)
{
    (void)state;
    play_dispatch(1);
    const struct profile *profile = simulate_merge();
    assert_factors(profile, 0.75, 1, 1, 1e-4);
    assert_contains(simulate_export(profile, "text"), "No findings.\nRank 0 hands out the work");

    play_dispatch(3);
    profile = simulate_merge();
    assert_only_finding(profile, "imbalance");
    assert_true(fabs(profile->findings->stake_s - (30 - 50.0 / 3)) < 1e-3);
}

static void a_rank_with_no_work_is_no_dispatcher(void **state)
{
    (void)state;
    play_begin(4);
    for (int i = 1; i < 4; i++)
        players[i].now += 10;
    for (int i = 0; i < 4; i++) {
        play_message(i, (i + 1) % 4, 0, 8);
        play_message((i + 1) % 4, i, 0, 8);
    }
    play_finish();
    assert_only_finding(simulate_merge(), "imbalance");
}

static void only_a_long_failed_run_gets_advice(void **state)
{
    (void)state;
    for (int work_s = 5; work_s <= 500; work_s *= 100) {
        play_begin(2);
        players[1].now += work_s;
        play_collective(CALL_Barrier, 0);
        play_finish();
        players[1].segment->rank.status = 1;
        const struct profile *profile = simulate_merge();
        assert_int_equal(profile->finding_count, work_s > 5);
        assert_int_equal(!strstr(simulate_export(profile, "text"), "no advice on speed"),
                         work_s > 5);
    }
}

static void relax(void)
{
}

/* One rank that makes PACES[i] calls a second in the Ith fifth of 60 s. */
static const struct profile *play_paces(const double paces[5])
{
    play_begin(1);
    struct segment *segment = players[0].segment;
    simulate_sample(segment, NULL, simulate_code(segment, relax), 60);
    for (int second = 1; second <= 60; second++) {
        players[0].activity->progress += (uint64_t)paces[(second - 1) / 12];
        *SEGMENT_ADD(segment, progress) = (struct progress_record){player_ticks(players, second), 0,
                                                                   players[0].activity->progress};
        SEGMENT_ADD(segment, moment)->sample = 1;
    }
    players[0].now = 60;
    play_finish();
    return simulate_merge();
}

static void slowing_steadily_is_a_finding_and_a_new_phase_is_not(void **state)
{
    (void)state;
    const struct profile *profile = play_paces((double[]){100, 80, 70, 60, 40});
    assert_only_finding(profile, "slowdown");
    assert_contains(profile->findings->text, "2.5 times as long");
    assert_contains(profile->findings->text, "in relax");
    assert_int_equal(play_paces((double[]){100, 100, 20, 20, 20})->finding_count, 0);
    assert_int_equal(play_paces((double[]){100, 60, 90, 50, 40})->finding_count, 0);
}

/* Each of two ranks works for 1 s, is in MPI for 9 s, and has no core for half of the time. */
static void play_busy_transfer(uint64_t bytes)
{
    play_begin(2);
    players[0].now = players[1].now = 1;
    play_collective(CALL_Allreduce, 9);
    play_finish();
    for (int i = 0; i < 2; i++) {
        players[i].segment->rank.queued_ns = (int64_t)ticks_of(5);
        players[i].segment->rank.user_ns = (int64_t)ticks_of(5);
        players[i].totals[CALL_Allreduce]->bytes_sent = bytes;
    }
}

static void a_busy_machine_does_not_excuse_huge_messages(void **state)
{
    (void)state;
    play_busy_transfer(1 << 20);
    assert_int_equal(simulate_merge()->finding_count, 0);
    play_busy_transfer(8ULL << 30);
    assert_only_finding(simulate_merge(), "transfer");
}

static void a_finding_on_something_else_does_not_explain_the_loss(void **state)
{
    (void)state;
    play_busy_transfer(1 << 20);
    for (int i = 0; i < 2; i++)
        *SEGMENT_ADD(players[i].segment, allotment) = (struct allotment_record){8, 8};
    const struct profile *profile = simulate_merge();
    assert_only_finding(profile, "unused_cores");
    assert_contains(simulate_export(profile, "text"), "the cause could not be told");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        simulated_test(a_busy_machine_is_not_the_programs_fault),
        simulated_test(a_dispatcher_is_healthy_if_its_workers_are_even),
        simulated_test(a_rank_with_no_work_is_no_dispatcher),
        simulated_test(only_a_long_failed_run_gets_advice),
        simulated_test(slowing_steadily_is_a_finding_and_a_new_phase_is_not),
        simulated_test(a_busy_machine_does_not_excuse_huge_messages),
        simulated_test(a_finding_on_something_else_does_not_explain_the_loss),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
