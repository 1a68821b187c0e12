#include "simulate.h"

#include "common/memory.h"

#include <stdlib.h>

enum { RANKS = 8, PER_NODE = 4 };

/* Eight ranks on two nodes that compute, and then wait at a barrier for the slowest. */
struct scene {
    const char *name;
    double compute_s[RANKS], queued_s[RANKS];
    double work_s[RANKS]; /* CPU time outside MPI, if the ranks were sampled */
    double init_s;
    const char *cores;                /* of every rank; NULL for one each */
    const char *kind, *ranks, *words; /* NULL for no finding */
    double stake_s;
};

static const struct scene scenes[] = {
    {"even", .compute_s = {10, 10.2, 9.9, 10, 10.4, 10, 9.7, 10.1}},
    {"all start-up", .compute_s = {0.001, 0.03, 0.001, 0, 0, 0, 0, 0.002}, .init_s = 0.3},
    {"unbound, with a core each", .compute_s = {9, 9, 9, 9, 9, 9, 9, 9}, .cores = "0-3"},
    {"one rank kept off its core by a stranger", .compute_s = {10, 10, 18, 10, 10, 10, 10, 10},
     .queued_s = {0, 0, 8}},
    {"strangers everywhere", .compute_s = {14, 22, 13, 30, 15, 12, 19, 16},
     .queued_s = {12, 15, 9, 20, 14, 11, 16, 13}, .cores = "0-3"},
    {"crowded only while MPI starts",
     .compute_s = {0.002, 0.002, 0.002, 0.002, 0.002, 0.002, 0.002, 0.002},
     .queued_s = {0.2, 0.2, 0.2, 0.2, 0.2, 0.2, 0.2, 0.2}, .init_s = 0.4, .cores = "0-1"},
    {"one rank with more work", .compute_s = {10, 10, 10, 10, 10, 18, 10, 10}, .kind = "imbalance",
     .ranks = "5",
     .words = "rank 5 (on node1) computes for 18 s against the others' 10 s, mainly in zone work. "
              "The others wait for it in MPI_Barrier",
     .stake_s = 7},
    {"more work, on a busy machine", .compute_s = {15, 60, 15, 15, 15, 15, 15, 15},
     .queued_s = {30, 20, 30, 30, 30, 30, 30, 30}, .kind = "imbalance", .ranks = "1",
     .words = "rank 1", .stake_s = 39.375},
    {"sampled, and equal on a busy machine", .compute_s = {14, 22, 13, 30, 15, 12, 19, 16},
     .queued_s = {12, 15, 9, 20, 14, 11, 16, 13}, .work_s = {10, 10, 10, 10, 10, 10, 10, 10}},
    {"more work that only the samples show", .compute_s = {20, 36, 20, 20, 20, 20, 20, 20},
     .queued_s = {18, 18, 18, 18, 18, 18, 18, 18}, .work_s = {10, 18, 10, 10, 10, 10, 10, 10},
     .kind = "imbalance", .ranks = "1", .words = "rank 1", .stake_s = 14},
    {"a heavy rank on each node", .compute_s = {20, 10, 10, 10, 20, 10, 10, 10},
     .kind = "imbalance", .ranks = "0,4", .words = "wait for them", .stake_s = 7.5},
    {"a slow node", .compute_s = {10, 10, 10, 10, 15, 15, 15, 15}, .kind = "slow_node",
     .ranks = "4-7", .words = "all ranks on node1", .stake_s = 5},
    {"a node with a stray process", .compute_s = {20, 20, 20, 20, 10, 10, 10, 10},
     .queued_s = {10, 10, 10, 10}, .kind = "slow_node", .ranks = "0-3", .words = "Something else",
     .stake_s = 10},
    {"four ranks on one core", .compute_s = {40, 40, 40, 40, 40, 40, 40, 40},
     .queued_s = {30, 30, 30, 30, 30, 30, 30, 30}, .cores = "3", .kind = "shared_core",
     .ranks = "0-7", .words = "ranks 0-3 share core 3 of node0, and 4 more", .stake_s = 30},
};

static void assert_finding(const struct profile *profile, const char *kind, const char *ranks,
                           const char *words, double stake_s)
{
    if (profile->finding_count != (kind != NULL))
        fail_msg("%s", simulate_export(profile, "text"));
    if (!kind)
        return;
    char *named = rankset_text(&profile->findings->ranks, 0);
    assert_string_equal(profile->findings->kind, kind);
    assert_string_equal(named, ranks);
    assert_contains(profile->findings->text, words);
    assert_contains(profile->findings->text, "At stake: about ");
    assert_near(profile->findings->stake_s, stake_s);
    free(named);
}

static void play(const struct scene *scene)
{
    double longest_s = 0;
    for (int i = 0; i < RANKS; i++)
        longest_s = fmax(longest_s, scene->compute_s[i]);
    for (int i = 0; i < RANKS; i++) {
        struct segment *rank = simulate_rank(i, RANKS, scene->init_s + longest_s);
        simulate_host(rank, i < PER_NODE ? "node0" : "node1", scene->cores);
        rank->rank.queued_ns += (int64_t)ticks_of(scene->queued_s[i]);
        rank->rank.user_ns -= (int64_t)ticks_of(scene->queued_s[i]);
        if (scene->work_s[i] > 0)
            *SEGMENT_ADD(rank, sampling) = (struct sampling_record){
                .samples = 1000, .cpu_ns = ticks_of(4), .work_cpu_ns = ticks_of(scene->work_s[i])};
        simulate_zone(rank, "work", 1, scene->compute_s[i], scene->compute_s[i]);
        simulate_calls(rank, CALL_Init, 1, 0, scene->init_s);
        simulate_calls(rank, CALL_Barrier, 100, 0, longest_s - scene->compute_s[i]);
    }
}

static void balance_and_placement(void **state)
{
    (void)state;
    for (const struct scene *scene = scenes; scene < scenes + COUNT_OF(scenes); scene++) {
        print_message("    %s\n", scene->name);
        play(scene);
        assert_finding(simulate_merge(), scene->kind, scene->ranks, scene->words, scene->stake_s);
    }
}

static void threads_bound_to_one_core(void **state)
{
    (void)state;
    simulate_rank(0, 1, 40)->rank.queued_ns = (int64_t)ticks_of(30);
    assert_finding(simulate_merge(), "shared_core", "0", "the threads of rank 0 share core 0", 30);
}

static void a_busy_machine_is_noted(void **state)
{
    (void)state;
    struct segment *rank = simulate_rank(0, 1, 40);
    rank->rank.user_ns = rank->rank.queued_ns = (int64_t)ticks_of(20);
    const struct profile *profile = simulate_merge();
    assert_int_equal(profile->finding_count, 0);
    assert_contains(simulate_export(profile, "text"), "waited for a core for 50%");
}

static void floods_count_only_when_they_cost(void **state)
{
    (void)state;
    struct segment *rank = simulate_rank(0, 1, 10);
    simulate_calls(rank, CALL_Isend, 1000000, 8, 1);
    simulate_calls(rank, CALL_Waitall, 1000, 0, 3);
    assert_finding(simulate_merge(), "tiny_messages", "0", "1000000 of under 256 bytes", 4);

    /* Few enough that the time must be waiting for something else. */
    simulate_calls(simulate_rank(0, 1, 100), CALL_Allreduce, 20000, 8, 30);
    assert_finding(simulate_merge(), NULL, NULL, NULL, 0);
    simulate_calls(simulate_rank(0, 1, 10), CALL_Send, 1000000, 4096, 8);
    assert_finding(simulate_merge(), NULL, NULL, NULL, 0);

    simulate_writes(simulate_rank(0, 1, 10), "/log", 1000000, 40, 6);
    assert_finding(simulate_merge(), "tiny_writes", "0", "most often to /log", 6);
    simulate_writes(simulate_rank(0, 1, 10), "/log", 1000000, 40, 0.1);
    assert_finding(simulate_merge(), NULL, NULL, NULL, 0);
    simulate_calls(simulate_rank(0, 1, 10), CALL_File_write_at, 100000, 8, 5);
    assert_finding(simulate_merge(), "tiny_writes", "0", "100000 of under 512 bytes", 5);
}

static const struct profile *four_ranks_writing(uint64_t first_bytes, uint64_t other_bytes,
                                                double time_s)
{
    for (int i = 0; i < 4; i++) {
        struct segment *rank = simulate_rank(i, 4, 2 * time_s);
        simulate_writes(rank, "/data", 1, i ? other_bytes : first_bytes, i ? 0 : time_s);
        simulate_calls(rank, CALL_Barrier, 1, 0, i ? time_s : 0);
    }
    return simulate_merge();
}

static void serial_io_needs_the_data_on_one_rank(void **state)
{
    (void)state;
    assert_finding(four_ranks_writing(1 << 30, 100, 8), "serial_io", "0",
                   "1.0 GiB in 8 s, mostly in /data", 6);
    assert_finding(four_ranks_writing(1 << 30, 1 << 30, 8), NULL, NULL, NULL, 0);
    assert_finding(four_ranks_writing(2000, 0, 0.1), NULL, NULL, NULL, 0);
}

/* Four ranks with equal totals, each of which is in MPI for 4 s of 10. */
static const struct profile *all_waiting(uint64_t calls, uint64_t bytes, double queued_s,
                                         uint32_t thread, enum rank_state state)
{
    for (int32_t number = 0; number < 4; number++) {
        struct segment *rank = simulate_rank(number, 4, 10);
        rank->rank.queued_ns = (int64_t)ticks_of(queued_s);
        rank->rank.state = state;
        simulate_calls(rank, CALL_Allreduce, calls, bytes, 4)->thread = thread;
    }
    return simulate_merge();
}

static void turns_need_waits_that_nothing_else_explains(void **state)
{
    (void)state;
    assert_finding(all_waiting(100, 0, 0, 1, RANK_EXITED), "shifting_imbalance", "0-3",
                   "mostly in MPI_Allreduce", 3.96);
    assert_finding(all_waiting(100000, 1000, 0, 1, RANK_EXITED), NULL, NULL, NULL, 0);
    assert_finding(all_waiting(100, 10000000, 0, 1, RANK_EXITED), NULL, NULL, NULL, 0);
    assert_finding(all_waiting(100, 0, 1, 1, RANK_EXITED), NULL, NULL, NULL, 0);
    assert_finding(all_waiting(100, 0, 0, 2, RANK_EXITED), NULL, NULL, NULL, 0);
    assert_finding(all_waiting(100, 0, 0, 1, RANK_SIGNALLED), NULL, NULL, NULL, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        simulated_test(balance_and_placement),
        simulated_test(turns_need_waits_that_nothing_else_explains),
        simulated_test(threads_bound_to_one_core),
        simulated_test(a_busy_machine_is_noted),
        simulated_test(floods_count_only_when_they_cost),
        simulated_test(serial_io_needs_the_data_on_one_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
