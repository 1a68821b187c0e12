/* Simulated nodes with planted skew and drift exchange messages in true time. */
#include "../../../support/unit.h"

#include "analysis/timeline/clocks.h"
#include "analysis/timeline/events.h"
#include "rundir/records/segment.h"

#include <stdio.h>
#include <stdlib.h>

enum { RANKS = 5, MESSAGES = 3000, LATENCY_NS = 1500, LIFE_NS = 1000000000 };

struct simulated {
    struct segment *segment;
    double ticks_per_ns;
    size_t marks;
};

struct message {
    int from, to;
    uint64_t sent_ticks, received_ticks;
    size_t sent_nth, received_nth;
};

static uint64_t ticks_at(const struct simulated *rank, int64_t true_ns)
{
    return rank->segment->rank.start.ticks + (uint64_t)((double)true_ns * rank->ticks_per_ns);
}

static void start_rank(struct simulated *simulated, int number, int64_t skew_ns, double drift)
{
    *simulated = (struct simulated){segment_create_traced(NULL, 32 << 20), 2.0 + number, 0};
    struct rank_record *rank = &simulated->segment->rank;
    *rank = (struct rank_record){.rank = number,
                                 .ranks = RANKS,
                                 .state = RANK_EXITED,
                                 .start_unix_ns = 1700000000000000000 + skew_ns,
                                 .start = {77777ULL * number, 0}};
    rank->end = (struct instant){ticks_at(simulated, LIFE_NS), (int64_t)(LIFE_NS * (1 + drift))};
    snprintf(rank->host, sizeof rank->host, "node%d", number);
    SEGMENT_ADD(simulated->segment, thread);
}

static size_t record(struct simulated *rank, enum event_kind kind, uint64_t ticks, int peer,
                     uint32_t tag)
{
    struct timeline_record *events = SEGMENT_ADD(rank->segment, timeline);
    const uint64_t numbers[] = {5 << EVENT_KIND_BITS | kind, peer, tag, 1, 8};
    uint8_t *next = events->bytes;
    for (int i = 0; i < 5; i++)
        next = pack_number(next, numbers[i]);
    events->thread = 1;
    events->start = ticks - 5;
    events->used = (uint32_t)(next - events->bytes);
    return rank->marks++;
}

/* Returns the longest that any message seems to take. */
static int64_t align_and_check(int64_t most_skew_ns, double most_drift)
{
    static struct message messages[MESSAGES];
    struct simulated ranks[RANKS];
    uint64_t seed = 7;
    for (int i = 0; i < RANKS; i++)
        start_rank(&ranks[i], i, random_below(&seed, most_skew_ns),
                   most_drift * random_below(&seed, 100) / 100);
    for (int i = 0; i < MESSAGES; i++) {
        struct message *m = &messages[i];
        int64_t true_ns = (int64_t)(i + 1) * (LIFE_NS / (MESSAGES + 2));
        uint32_t tag = random_below(&seed, 3);
        m->from = (int)random_below(&seed, RANKS);
        m->to = (m->from + 1 + (int)random_below(&seed, RANKS - 1)) % RANKS;
        m->sent_ticks = ticks_at(&ranks[m->from], true_ns);
        m->received_ticks = ticks_at(&ranks[m->to], true_ns + LATENCY_NS);
        m->sent_nth = record(&ranks[m->from], EVENT_SENT, m->sent_ticks, m->to, tag);
        m->received_nth = record(&ranks[m->to], EVENT_RECEIVED, m->received_ticks, m->from, tag);
    }

    struct clocks *clocks = clocks_create();
    for (int i = RANKS; i-- > 0;) {
        struct view view;
        view_segment(&view, ranks[i].segment);
        clocks_add(clocks, &view);
        segment_close(ranks[i].segment);
    }
    clocks_align(clocks);
    int64_t longest_ns = 0;
    for (const struct message *m = messages; m < messages + MESSAGES; m++) {
        int64_t ns =
            clocks_ns(clocks, m->to, m->received_ticks) - clocks_ns(clocks, m->from, m->sent_ticks);
        assert_true(ns >= 0);
        longest_ns = ns > longest_ns ? ns : longest_ns;
        assert_int_not_equal(clocks_message(clocks, m->from, m->sent_nth), 0);
        assert_int_equal(clocks_message(clocks, m->from, m->sent_nth),
                         clocks_message(clocks, m->to, m->received_nth));
    }
    clocks_destroy(clocks);
    return longest_ns;
}

static void milliseconds_of_skew_shrink_to_a_round_trip(void **state)
{
    (void)state;
    assert_in_range(align_and_check(50000000, 0), LATENCY_NS - 10, 2 * LATENCY_NS + 10);
}

static void no_message_arrives_early_when_clocks_drift_too(void **state)
{
    (void)state;
    assert_in_range(align_and_check(50000000, 2e-4), LATENCY_NS, 400000);
}

static void numbers_of_every_length_survive_packing(void **state)
{
    (void)state;
    for (int bits = 0; bits <= 61; bits++) {
        uint8_t bytes[16];
        memset(bytes, 0xff, sizeof bytes);
        uint64_t number = (1ULL << bits) - 1, back;
        const uint8_t *end = pack_number(bytes, number);
        memset(bytes + (end - bytes), 0xff, 8);
        assert_ptr_equal(unpack_number(bytes, &back), end);
        assert_int_equal(back, number);
    }
}

static void random_bytes_are_never_followed_out_of_their_record(void **state)
{
    (void)state;
    uint64_t seed = 3;
    struct thread_record thread = {0};
    struct timeline_record *record = malloc(sizeof *record);
    struct view view = {
        .tables = {[TABLE_thread] = {&thread, 1, 0}, [TABLE_timeline] = {record, 1, 0}}};
    for (int round = 0; round < 200; round++) {
        *record = (struct timeline_record){.thread = 1, .used = 1 + random_below(&seed, 8000)};
        for (size_t i = 0; i < sizeof record->bytes; i++)
            record->bytes[i] = random_below(&seed, 256);
        size_t count = 0;
        struct event event;
        for (struct event_reader reader = {.view = &view}; event_next(&reader, &event);)
            count++;
        assert_in_range(count, 1, sizeof record->bytes);
    }
    free(record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(milliseconds_of_skew_shrink_to_a_round_trip),
        cmocka_unit_test(no_message_arrives_early_when_clocks_drift_too),
        cmocka_unit_test(numbers_of_every_length_survive_packing),
        cmocka_unit_test(random_bytes_are_never_followed_out_of_their_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
