/* The offline side of the checks of MPI's use. tests/runtime/mpi/test_misuse.sh runs real programs.
 */
#include "simulate.h"

#include "common/memory.h"
#include "rundir/records/mpi_types.h"

enum { RANKS = 3, STEPS = 6 };

/* A signature as one letter for each element: i is MPI_INT, and d is MPI_DOUBLE. */
static struct datatype_record type_of(const char *letters)
{
    struct datatype_record type = {0};
    for (const char *at = letters; *at; at++) {
        if (at == letters || at[-1] != *at)
            type.runs[type.run_count++] =
                (struct type_run){.basic = basic_type_named(*at == 'i' ? "MPI_INT" : "MPI_DOUBLE"),
                                  .size = *at == 'i' ? 4 : 8};
        type.runs[type.run_count - 1].count++;
    }
    return type;
}

static void test_signatures_compare_as_their_elements_do(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 5000; round++) {
        char letters[2][7] = {""};
        for (int side = 0; side < 2; side++)
            for (uint32_t i = 0, count = 1 + random_below(&seed, 6); i < count; i++)
                letters[side][i] = random_below(&seed, 4) ? 'i' : 'd';
        uint64_t bytes = 0;
        bool differ = false;
        for (uint32_t i = 0, count = 1 + random_below(&seed, 40); i < count; i++) {
            char letter = letters[0][i % strlen(letters[0])];
            differ |= letter != letters[1][i % strlen(letters[1])];
            bytes += letter == 'i' ? 4 : 8;
        }
        struct datatype_record ours = type_of(letters[0]), theirs = type_of(letters[1]);
        struct type_difference difference;
        assert_int_equal(datatypes_differ(&ours, &theirs, bytes, &difference), differ);
        uint32_t our_hash = datatype_hash(&ours, bytes), their_hash = datatype_hash(&theirs, bytes);
        assert_true(differ || !our_hash || !their_hash || our_hash == their_hash);
    }
}

static void sending(void)
{
}

static void log_call(struct segment *rank, struct logged_record record)
{
    record.site = simulate_code(rank, sending);
    *SEGMENT_ADD(rank, logged) = record;
}

/* A ring in which all ranks send first, unless rank 0 knows better, and one rank's window. */
static struct segment *ring_rank(int32_t number, bool is_safe, int64_t place)
{
    struct segment *rank = simulate_rank(number, RANKS, 1);
    SEGMENT_ADD(rank, checks)->flags = CHECKS_STRICT;
    *SEGMENT_ADD(rank, datatype) = type_of("iid");
    for (int i = 0; i < 2 * STEPS; i++) {
        bool sends = i % 2 == (is_safe && number == 0);
        log_call(rank, (struct logged_record){.kind = sends ? LOGGED_SEND : LOGGED_RECEIVE,
                                              .call = sends ? CALL_Send : CALL_Recv,
                                              .peer = (number + (sends ? 1 : RANKS - 1)) % RANKS,
                                              .bytes = 16,
                                              .datatype = 1,
                                              .flags = LOGGED_BLOCKS | LOGGED_ARRIVED});
    }
    log_call(rank, (struct logged_record){
                       .kind = LOGGED_WINDOW, .call = CALL_Win_create, .bytes = 40, .detail = 4});
    log_call(rank, (struct logged_record){
                       .kind = LOGGED_ACCESS, .call = CALL_Get, .place = place, .bytes = 8});
    return rank;
}

static const struct finding *only_misuse(const struct profile *profile)
{
    const struct finding *found = NULL;
    for (size_t i = 0; i < profile->finding_count; i++)
        if (strncmp(profile->findings[i].kind, "mpi_", 4) == 0) {
            assert_null(found);
            found = &profile->findings[i];
        }
    return found;
}

static const struct profile *merge_ring(bool is_safe, int64_t place)
{
    for (int32_t number = 0; number < RANKS; number++)
        ring_rank(number, is_safe, place);
    return simulate_merge();
}

static void test_a_safe_ring_has_no_finding(void **state)
{
    (void)state;
    assert_null(only_misuse(merge_ring(true, 8)));
}

static void test_a_ring_that_sends_first_needs_buffering(void **state)
{
    (void)state;
    const struct finding *finding = only_misuse(merge_ring(false, 8));
    assert_string_equal(finding->kind, "mpi_hidden_deadlock");
    assert_int_equal(rankset_size(&finding->ranks), RANKS);
}

static void test_an_access_may_not_pass_the_end_of_its_window(void **state)
{
    (void)state;
    assert_contains(only_misuse(merge_ring(true, 9))->text, "bytes 36 to 44 of rank 0's window");
}

static void test_a_full_table_gets_a_note(void **state)
{
    (void)state;
    struct segment *rank = simulate_rank(0, 1, 1);
    SEGMENT_ADD(rank, checks)->flags = CHECKS_STRICT | CHECKS_EVENTS_CUT;
    SEGMENT_ADD(rank, collective)->size = 1;
    segment_add(rank, TABLE_collective, UINT32_MAX);
    const char *text = simulate_export(simulate_merge(), "json");
    assert_contains(text, "some collectives were not compared");
    assert_contains(text, "the log of calls was full");
}

static void test_damaged_records_do_no_harm(void **state)
{
    static const enum table tables[] = {TABLE_logged, TABLE_datatype, TABLE_collective,
                                        TABLE_origin, TABLE_misuse,   TABLE_channel,
                                        TABLE_buffer, TABLE_peer};
    uint64_t seed = 7;
    for (int round = 0; round < 100; round++) {
        for (int32_t number = 0; number < RANKS; number++) {
            struct segment *rank = ring_rank(number, round % 2, 8);
            for (size_t i = 0; i < COUNT_OF(tables); i++) {
                assert_non_null(segment_add(rank, tables[i], 1));
                for (int n = 0; n < 4; n++)
                    random_damage(&seed, segment_records(rank, tables[i]),
                                  (size_t)segment_count(rank, tables[i]) *
                                      table_shapes[tables[i]].record_size);
            }
        }
        assert_int_equal(simulate_merge()->rank_count, RANKS);
        simulate_end(state);
        simulate_begin(state);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_signatures_compare_as_their_elements_do),
        simulated_test(test_a_safe_ring_has_no_finding),
        simulated_test(test_a_ring_that_sends_first_needs_buffering),
        simulated_test(test_an_access_may_not_pass_the_end_of_its_window),
        simulated_test(test_a_full_table_gets_a_note),
        simulated_test(test_damaged_records_do_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
