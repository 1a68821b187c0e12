/* Efficiency, waits and their causes, on simulated ranks whose every call is chosen. */
#include "simulate.h"

#include "analysis/merge/compare.h"
#include "analysis/tables/history.h"
#include "analysis/tables/waits.h"
#include "common/error.h"
#include "common/memory.h"

#include <stdlib.h>

enum { MOST_RANKS = 64 };

/* A rank's clock counts seconds from the return of MPI_Init. */
static struct player {
    struct segment *segment;
    struct activity_record *activity;
    struct mpi_record *totals[CALL_COUNT];
    struct peer_record *peers[MOST_RANKS];
    double now;
    uint64_t collectives;
    bool hidden; /* between windows */
} players[MOST_RANKS];
static int player_count;

static uint64_t ticks_at(const struct player *player, double time_s)
{
    return player->segment->rank.start.ticks + ticks_of(time_s);
}

static void begin(int ranks)
{
    player_count = ranks;
    for (int i = 0; i < ranks; i++) {
        struct segment *segment = simulate_rank(i, ranks, 0);
        players[i] = (struct player){segment, SEGMENT_ADD(segment, activity)};
        segment->rank.start_unix_ns = players[0].segment->rank.start_unix_ns;
        players[i].activity->thread = 1;
        *SEGMENT_ADD(segment, mpi_start) =
            (struct mpi_start_record){.ticks = ticks_at(&players[i], 0), .thread = 1};
    }
}

static void note(const struct player *player, struct window_record record)
{
    if (!player->hidden)
        *SEGMENT_ADD(player->segment, window) = record;
}

static void call_until(struct player *player, enum mpi_call call, double end)
{
    if (!player->totals[call])
        player->totals[call] = simulate_calls(player->segment, call, 0, 0, 0);
    uint64_t ticks = ticks_of(end - player->now);
    player->totals[call]->calls++;
    player->totals[call]->ticks += ticks;
    player->activity->ticks += ticks;
    player->activity->entered = ticks_at(player, player->now);
    player->now = end;
    note(player,
         (struct window_record){WINDOW_CALL, call, (float)ticks, .ended = ticks_at(player, end)});
}

static void note_message(struct player *player, enum window_kind kind, int rank, int bytes)
{
    if (!player->peers[rank])
        *(player->peers[rank] = SEGMENT_ADD(player->segment, peer)) =
            (struct peer_record){.rank = rank, .thread = 1};
    struct peer_record *peer = player->peers[rank];
    uint32_t nth = kind == WINDOW_SENT ? ++peer->sends_begun : ++peer->receives_finished;
    note(player, (struct window_record){kind, .message = {rank, nth, 0, size_class(bytes)}});
}

/* A large one holds its sender up too. */
static void message(int from, int to, double transfer_s, int bytes)
{
    double arrives = fmax(players[from].now, players[to].now) + transfer_s;
    note_message(&players[from], WINDOW_SENT, to, bytes);
    call_until(&players[from], CALL_Send, bytes > 4096 ? arrives : players[from].now + 1e-9);
    note_message(&players[to], WINDOW_RECEIVED, from, bytes);
    call_until(&players[to], CALL_Recv, arrives);
}

static void collective(enum mpi_call call, double transfer_s)
{
    double latest = 0;
    for (int i = 0; i < player_count; i++)
        latest = fmax(latest, players[i].now);
    for (struct player *player = players; player < players + player_count; player++) {
        note(player,
             (struct window_record){WINDOW_COLLECTIVE, .collective = {++player->collectives}});
        call_until(player, call, latest + transfer_s);
    }
}

static void finish(void)
{
    collective(CALL_Finalize, 0);
    for (struct player *player = players; player < players + player_count; player++) {
        struct rank_record *rank = &player->segment->rank;
        rank->end = (struct instant){ticks_at(player, player->now), (int64_t)ticks_of(player->now)};
        rank->user_ns = rank->end.monotonic_ns;
    }
}

static void assert_factors(const struct profile *profile, double balance, double serialisation,
                           double transfer, double tolerance)
{
    const double *factors = profile->efficiency.factors;
    if (!(fabs(factors[FACTOR_LOAD_BALANCE] - balance) <= tolerance &&
          fabs(factors[FACTOR_SERIALISATION] - serialisation) <= tolerance &&
          fabs(factors[FACTOR_TRANSFER] - transfer) <= tolerance &&
          fabs(factors[FACTOR_PARALLEL] - balance * serialisation * transfer) <= tolerance))
        fail_msg("not %g, %g and %g:\n%s", balance, serialisation, transfer,
                 simulate_export(profile, "text"));
}

static void assert_only_finding(const struct profile *profile, const char *kind)
{
    if (profile->finding_count != 1 || strcmp(profile->findings->kind, kind) != 0)
        fail_msg("not just %s:\n%s", kind, simulate_export(profile, "text"));
}

static const void *first_row(const struct profile *profile, const struct profile_table *type)
{
    struct data_table table = profile_list(profile, type, IN_JSON, SIZE_MAX);
    assert_true(table.count > 0);
    return table.rows;
}

static void play_chain(int steps, double transfer_s)
{
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < player_count; i++) {
            players[i].now += 1;
            if (i + 1 < player_count)
                message(i, i + 1, transfer_s, 8);
        }
        collective(CALL_Barrier, transfer_s);
    }
}

static void a_chain_is_serialisation(void **state)
{
    (void)state;
    begin(MOST_RANKS);
    play_chain(3, 0);
    finish();
    const struct profile *profile = simulate_merge();
    assert_factors(profile, 1, 1.0 / MOST_RANKS, 1, 1e-4);
    assert_only_finding(profile, "serialisation");
    assert_true(fabs(profile->efficiency.lost_s[FACTOR_SERIALISATION] - 3 * 63 * 64) < 0.01);
}

static void all_three_losses_at_once(void **state)
{
    (void)state;
    begin(4);
    for (int step = 0; step < 8; step++) {
        for (int i = 0; i < 4; i++)
            players[i].now += (i == 0 ? 2 : 1) + (i == step % 4 ? 4 : 0);
        collective(CALL_Allreduce, 1.75);
    }
    finish();
    /* Of four steps: the average rank works for 9 s, the busiest for 12, and the last for 21. */
    const struct profile *profile = simulate_merge();
    assert_factors(profile, 9.0 / 12, 12.0 / 21, 21.0 / 28, 1e-4);
    const struct wait_row *site = first_row(profile, &waits_table);
    assert_true(fabs(site->moving_s - 14) < 1e-3 && fabs(site->waiting_s - 24) < 1e-3);
}

static void moving_data_is_transfer(void **state)
{
    (void)state;
    begin(2);
    for (int step = 0; step < 10; step++) {
        players[0].now += 1;
        players[1].now += 1;
        collective(CALL_Allreduce, 3);
    }
    finish();
    const struct profile *profile = simulate_merge();
    assert_factors(profile, 1, 1, 0.25, 1e-4);
    assert_only_finding(profile, "transfer");
}

static void a_wait_is_charged_through_a_chain_of_ranks(void **state)
{
    (void)state;
    begin(4);
    players[2].now += 10;
    message(2, 0, 0, 8);
    players[0].now += 0.5;
    message(0, 1, 0, 8);
    message(1, 3, 0, 8);
    finish();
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
    begin(2);
    for (int step = 0; step < 10; step++) {
        players[0].now += 3;
        message(1, 0, 1, 1 << 20);
    }
    finish();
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
        begin(2);
        simulate_host(players[1].segment, "node1", NULL);
        players[1].segment->rank.start_unix_ns += (int64_t)(skews_s[i] * 1e9);
        play_chain(100, 0.25);
        finish();
        assert_factors(simulate_merge(), 1, 0.5, 0.8, 0.01);
    }
}

static void set_hidden(bool hidden)
{
    for (struct player *player = players; player < players + player_count; player++) {
        struct window_record *records = SEGMENT_RECORDS(player->segment, window);
        if (hidden)
            note(player,
                 (struct window_record){WINDOW_GAP, .gap = {ticks_at(player, player->now)}});
        else
            records[segment_count(player->segment, TABLE_window) - 1].gap.until =
                ticks_at(player, player->now);
        player->hidden = hidden;
    }
}

static void windows_stand_for_the_whole_run(void **state)
{
    (void)state;
    begin(4);
    for (int window = 0; window < 4; window++) {
        if (window)
            set_hidden(false);
        play_chain(5, 0.25);
        set_hidden(true);
        play_chain(95, 0.25);
    }
    finish();
    const struct profile *profile = simulate_merge();
    assert_factors(profile, 1, 0.25, 0.8, 0.01);
    assert_contains(simulate_export(profile, "text"), "estimated from 5% of the run");
}

static void what_the_windows_missed_is_not_guessed(void **state)
{
    (void)state;
    begin(2);
    collective(CALL_Barrier, 1e-6);
    set_hidden(true);
    players[0].now += 1;
    players[1].now += 1;
    collective(CALL_Alltoall, 4);
    players[0].totals[CALL_Alltoall]->bytes_sent = 1 << 30;
    finish();
    const struct profile *profile = simulate_merge();
    assert_true(isnan(profile->efficiency.factors[FACTOR_TRANSFER]));
    assert_contains(simulate_export(profile, "json"), "\"transfer\": null");
    const char *text = simulate_export(profile, "text");
    assert_contains(text, "Efficiency is only 20%, and the cause could not be told: too few");
    assert_null(strstr(text, "No findings"));
}

static void a_busy_machine_is_not_the_programs_fault(void **state)
{
    (void)state;
    begin(2);
    play_chain(10, 0);
    finish();
    players[0].segment->rank.queued_ns = players[1].segment->rank.queued_ns = (int64_t)ticks_of(5);
    const struct profile *profile = simulate_merge();
    assert_int_equal(profile->finding_count, 0);
    assert_contains(simulate_export(profile, "text"), "could not be told: ranks waited for a core");
}

static void play_dispatch(double last_workers_s)
{
    begin(4);
    for (int step = 0; step < 10; step++)
        for (int i = 1; i < 4; i++) {
            message(i, 0, 0, 8);
            message(0, i, 0, 8);
            players[i].now += i == 3 ? last_workers_s : 1;
        }
    finish();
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
    begin(4);
    for (int i = 1; i < 4; i++)
        players[i].now += 10;
    for (int i = 0; i < 4; i++) {
        message(i, (i + 1) % 4, 0, 8);
        message((i + 1) % 4, i, 0, 8);
    }
    finish();
    assert_only_finding(simulate_merge(), "imbalance");
}

static void only_a_long_failed_run_gets_advice(void **state)
{
    (void)state;
    for (int work_s = 5; work_s <= 500; work_s *= 100) {
        begin(2);
        players[1].now += work_s;
        collective(CALL_Barrier, 0);
        finish();
        players[1].segment->rank.status = 1;
        const struct profile *profile = simulate_merge();
        assert_int_equal(profile->finding_count, work_s > 5);
        assert_int_equal(!strstr(simulate_export(profile, "text"), "no advice on speed"),
                         work_s > 5);
    }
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

static void relax(void)
{
}

/* One rank that makes PACES[i] calls a second in the Ith fifth of 60 s. */
static const struct profile *play_paces(const double paces[5])
{
    begin(1);
    struct segment *segment = players[0].segment;
    simulate_sample(segment, NULL, simulate_code(segment, relax), 60);
    for (int second = 1; second <= 60; second++) {
        players[0].activity->progress += (uint64_t)paces[(second - 1) / 12];
        *SEGMENT_ADD(segment, progress) =
            (struct progress_record){ticks_at(players, second), 0, players[0].activity->progress};
        SEGMENT_ADD(segment, moment)->sample = 1;
    }
    players[0].now = 60;
    finish();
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

static void add_scaled(struct run_comparison *comparison, int ranks, const char *command)
{
    begin(ranks);
    for (int i = 0; i < ranks; i++) {
        players[i].segment->rank.command = segment_add_text(players[i].segment, command);
        players[i].now += 16.0 / ranks;
    }
    collective(CALL_Alltoall, ranks - 2);
    finish();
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

/* A save can catch windows while they are being thinned. */
static void damaged_windows_give_fractions_or_nothing(void **state)
{
    (void)state;
    unsigned seed = 1;
    for (int round = 0; round < 200; round++) {
        begin(3);
        simulate_host(players[round % 3].segment, round % 2 ? "node1" : "node0", NULL);
        play_chain(4, 0.1);
        finish();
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        simulated_test(a_chain_is_serialisation),
        simulated_test(all_three_losses_at_once),
        simulated_test(moving_data_is_transfer),
        simulated_test(a_wait_is_charged_through_a_chain_of_ranks),
        simulated_test(a_large_send_waits_for_its_receiver),
        simulated_test(nodes_whose_clocks_differ),
        simulated_test(windows_stand_for_the_whole_run),
        simulated_test(what_the_windows_missed_is_not_guessed),
        simulated_test(a_busy_machine_is_not_the_programs_fault),
        simulated_test(a_dispatcher_is_healthy_if_its_workers_are_even),
        simulated_test(a_rank_with_no_work_is_no_dispatcher),
        simulated_test(only_a_long_failed_run_gets_advice),
        simulated_test(threads_multiply_in),
        simulated_test(zones_and_regions_have_their_own),
        simulated_test(slowing_steadily_is_a_finding_and_a_new_phase_is_not),
        simulated_test(scaling_names_its_limit_and_refuses_other_programs),
        simulated_test(damaged_windows_give_fractions_or_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
