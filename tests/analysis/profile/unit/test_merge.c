#include "simulate.h"

static void assert_spread(const struct spread *spread, double min, double avg, double max, int rank)
{
    assert_near(spread->min, min);
    assert_near(spread->avg, avg);
    assert_near(spread->max, max);
    assert_int_equal(spread->max_rank, rank);
}

static void zones_sum_over_threads_and_spread_over_ranks(void **state)
{
    (void)state;
    struct segment *late = simulate_rank(1, 2, 10), *first = simulate_rank(0, 2, 8);
    simulate_zone(first, "step", 5, 4, 3);
    simulate_zone(first, "log", 1, 1, 1);
    simulate_zone(late, "step", 5, 4, 4);
    struct zone_record *other_thread = simulate_zone(late, "step", 2, 2, 1);
    other_thread->thread = 2;
    simulate_calls(late, CALL_Wait, 1, 0, 0.5)->zone = other_thread->id;

    const struct profile *profile = simulate_merge();
    const struct zone_row *step = &profile->zones.rows[0], *log = &profile->zones.rows[1];
    assert_true(profile->complete);
    assert_spread(&profile->wall_s, 8, 9, 10, 1);
    assert_int_equal(step->calls, 12);
    assert_spread(&step->exclusive_s, 3, 4, 5, 1);
    assert_spread(&step->inclusive_s, 4, 5, 6, 1);
    assert_spread(&step->mpi_s, 0, 0.25, 0.5, 1);
    assert_spread(&log->exclusive_s, 0, 0.5, 1, 0);
    assert_int_equal(profile->rank_rows[0].rank, 0);
}

static void ranks_without_figures_are_not_zeros(void **state)
{
    (void)state;
    simulate_zone(simulate_rank(0, 6, 4), "step", 1, 2, 2);
    simulate_zone(simulate_rank(3, 6, 4), "step", 1, 4, 4);
    simulate_rank(5, 6, 4)->rank.flags = RANK_SUPERVISED;

    const struct profile *profile = simulate_merge();
    assert_false(profile->complete);
    assert_int_equal(profile->ranks, 6);
    assert_spread(&profile->zones.rows[0].exclusive_s, 2, 3, 4, 3);
    assert_near(profile->compute_s.avg, 4);
    assert_contains(simulate_export(profile, "text"), "no profile for ranks 1-2,4");
    assert_contains(simulate_export(profile, "text"), "Only time and memory are known for rank 5");
}

static void wall_time_splits_into_parts_that_add_up(void **state)
{
    (void)state;
    struct segment *rank = simulate_rank(0, 1, 20);
    simulate_calls(rank, CALL_Init, 1, 0, 1);
    simulate_calls(rank, CALL_Send, 10, 1000, 5);
    simulate_calls(rank, CALL_Recv, 10, 0, 4)->thread = 2;
    simulate_calls(rank, CALL_File_write, 1, 4096, 2);
    simulate_writes(rank, "/by-mpi", 1, 4096, 1.5)->in_mpi_ticks = ticks_of(1.5);
    simulate_writes(rank, "/direct", 1, 4096, 3);

    const struct rank_row *row = simulate_merge()->rank_rows;
    assert_near(row->startup_s, 1);
    assert_near(row->mpi_s, 5);
    assert_near(row->io_s, 5);
    assert_near(row->compute_s, 9);
    assert_int_equal(row->io_bytes, 8192);
}

static void regions_nest_and_match_by_name(void **state)
{
    (void)state;
    struct segment *a = simulate_rank(0, 2, 10), *b = simulate_rank(1, 2, 10);
    uint32_t output = simulate_region(a, "output", 0, 1), solve = simulate_region(a, "solve", 0, 6);
    simulate_calls(a, CALL_Send, 3, 8, 1)->region = simulate_region(a, "halo", solve, 2);
    simulate_calls(a, CALL_Gather, 1, 8, 1)->region = simulate_region(a, "halo", output, 1);
    simulate_calls(a, CALL_Barrier, 1, 0, 1);
    uint32_t nameless = simulate_region(b, NULL, simulate_region(b, "solve", 0, 8), 1);
    simulate_calls(b, CALL_Bcast, 7, 8, 1)->region = nameless;
    simulate_calls(b, CALL_Send, 4, 8, 1)->region = simulate_region(b, "halo", nameless, 2);

    const struct profile *profile = simulate_merge();
    static const struct {
        const char *path, *call;
        uint64_t calls;
        double wall_s;
    } expected[] = {{NO_REGION, "MPI_Barrier", 1, 2.5},
                    {"solve", "MPI_Bcast", 7, 7},
                    {"solve/halo", "MPI_Send", 7, 2},
                    {"output", NULL, 0, 0.5},
                    {"output/halo", "MPI_Gather", 1, 0.5}};
    assert_int_equal(profile->region_count, 5);
    for (size_t i = 0; i < 5; i++) {
        const struct region_row *region = &profile->regions[i];
        assert_string_equal(region->path, expected[i].path);
        assert_near(region->wall_s.avg, expected[i].wall_s);
        assert_int_equal(region->call_count, expected[i].call != NULL);
        if (expected[i].call) {
            assert_string_equal(region->calls->name, expected[i].call);
            assert_int_equal(region->calls->totals.calls, expected[i].calls);
        }
    }
}

static void what_was_in_progress_counts(void **state)
{
    (void)state;
    struct segment *rank = simulate_rank(0, 1, 10);
    rank->rank.state = RANK_SIGNALLED;
    rank->rank.status = 9;
    uint64_t end = rank->rank.end.ticks;
    struct zone_record *zone = simulate_zone(rank, "halo", 2, 1, 1);
    zone->depth = 1;
    zone->opened = end - ticks_of(4);
    SEGMENT_RECORDS(rank, thread)
    [0] = (struct thread_record){.zone = zone->id, .switched = zone->opened};
    simulate_calls(rank, CALL_Recv, 1, 0, 1);
    *SEGMENT_ADD(rank, activity) = (struct activity_record){
        .thread = 1, .current.call = CALL_Recv, .entered = end - ticks_of(3), .zone = zone->id};
    struct file_record *file = simulate_writes(rank, "/stuck", 1, 1, 0);
    file->busy = 1;
    file->entered = end - ticks_of(2);

    const struct profile *profile = simulate_merge();
    assert_false(profile->complete);
    assert_near(profile->zones.rows->inclusive_s.max, 5);
    assert_near(profile->zones.rows->mpi_s.max, 3);
    assert_int_equal(profile->calls->totals.calls, 2);
    assert_near(profile->calls->totals.time_s.max, 4);
    assert_near(profile->io_s.max, 2);
    const char *text = simulate_export(profile, "text");
    assert_contains(text, "rank 0 ended on signal 9");
    assert_contains(text, "Still in progress on rank 0 (its 3 s so far is counted): MPI_Recv");
    assert_contains(text, "are counted up to the end of the run: halo.");
}

static void gaps_in_the_record_are_stated(void **state)
{
    (void)state;
    struct segment *rank = simulate_rank(0, 1, 1);
    rank->rank.flags = RANK_RECORDED;
    rank->tables[TABLE_file].dropped = 12;
    const char *text = simulate_export(simulate_merge(), "text");
    assert_contains(text, "no MPI_Init was seen");
    assert_null(strstr(text, "\n  MPI "));
    assert_contains(text, "Dropped: 12 files");
}

static void traffic_keeps_the_heaviest_pairs_and_all_the_bytes(void **state)
{
    (void)state;
    enum { SENDERS = 6, RANKS = 60000 };
    for (int32_t from = 0; from < SENDERS; from++) {
        struct segment *rank = simulate_rank(from, RANKS, 1);
        for (int32_t to = 0; to < RANKS; to++)
            *SEGMENT_ADD(rank, peer) =
                (struct peer_record){.rank = to, .thread = 1, .messages = 1, .bytes = 10};
        if (from == SENDERS - 1)
            *SEGMENT_ADD(rank, peer) =
                (struct peer_record){.rank = 7, .thread = 2, .messages = 1, .bytes = 990};
    }
    const struct profile *profile = simulate_merge();
    const struct traffic *traffic = &profile->traffic;
    uint64_t in_cells = 0;
    for (size_t i = 0; i < (size_t)traffic->side * traffic->side; i++)
        in_cells += traffic->cells[i];
    assert_int_equal(traffic->all_links, SENDERS * RANKS);
    assert_in_range(traffic->link_count, 1, 1 << 18);
    assert_int_equal(in_cells, SENDERS * RANKS * 10 + 990);
    assert_contains(simulate_export(profile, "text"),
                    "To\n   0.0%    1000 B           2        5        7\n");
}

static void endless_paths_are_grouped_without_loss(void **state)
{
    (void)state;
    enum { RANKS = 14, FILES = 4000 };
    for (int32_t number = 0; number < RANKS; number++) {
        struct segment *rank = simulate_rank(number, RANKS, 1);
        for (int step = 0; step < FILES; step++) {
            char path[64];
            snprintf(path, sizeof path, "/run7/plt%05d/Cell_%d", step, number);
            simulate_writes(rank, path, 1, 1024, 1e-6);
        }
    }
    const struct profile *profile = simulate_merge();
    uint64_t bytes = 0;
    for (size_t i = 0; i < profile->file_count; i++)
        bytes += profile->files[i].written.bytes;
    assert_int_equal(bytes, RANKS * FILES * 1024);
    assert_int_equal(profile->file_count, 50001);
    assert_contains(simulate_export(profile, "text"), "/plt*/Cell_* (over 50000 files)");
}

static void memory_is_followed_while_ranks_live(void **state)
{
    (void)state;
    for (int32_t number = 0; number < 2; number++) {
        double wall_s = number ? 100 : 10;
        struct segment *rank = simulate_rank(number, 2, wall_s);
        *SEGMENT_ADD(rank, memory) = (struct memory_record){rank->rank.end.ticks, 1000};
    }
    const struct memory_curve *curve = &simulate_merge()->memory;
    assert_near(curve->step_s, 1);
    assert_int_equal(curve->count, 101);
    assert_spread(&curve->bytes[5], 50, 275, 500, 0);
    assert_spread(&curve->bytes[50], 500, 500, 500, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        simulated_test(zones_sum_over_threads_and_spread_over_ranks),
        simulated_test(ranks_without_figures_are_not_zeros),
        simulated_test(wall_time_splits_into_parts_that_add_up),
        simulated_test(regions_nest_and_match_by_name),
        simulated_test(what_was_in_progress_counts),
        simulated_test(gaps_in_the_record_are_stated),
        simulated_test(traffic_keeps_the_heaviest_pairs_and_all_the_bytes),
        simulated_test(endless_paths_are_grouped_without_loss),
        simulated_test(memory_is_followed_while_ranks_live),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
