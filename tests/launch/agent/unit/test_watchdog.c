#include "../../../support/unit.h"

#include "common/memory.h"
#include "launch/agent/watchdog.h"
#include "rundir/records/mpi_calls.h"

#include <math.h>
#include <stdlib.h>

enum { NEVER = 100000 };

/* One rank on a node of its own. Times are seconds from the start. */
struct story {
    int progress_until, waits_from, beats_until;
    uint16_t call;
};

static void tell(struct beat_node *node, struct story story, int now)
{
    if (now > story.beats_until)
        return;
    struct beat_rank *rank = node->ranks;
    bool waits = now >= story.waits_from;
    node->serial++;
    rank->state = waits ? BEAT_IN_MPI : BEAT_COMPUTING;
    rank->call = waits ? story.call : 0;
    rank->quiet_s = fmaxf(0, (float)(now - story.progress_until));
    rank->waiting_s = waits ? fminf(rank->quiet_s, (float)(now - story.waits_from)) : 0;
}

/* When a watchdog that looks each second first sees a stall of 10 s. */
static int time_of_alarm(struct story first, struct story second, int32_t job_ranks)
{
    struct watchdog watchdog = {0};
    struct beat_node *nodes[2];
    for (int i = 0; i < 2; i++) {
        nodes[i] = xcalloc(1, sizeof **nodes + sizeof(struct beat_rank));
        *nodes[i] = (struct beat_node){.rank_count = 1, .job_ranks = job_ranks};
    }
    int now = 0;
    for (; now < 1000; now++) {
        tell(nodes[0], first, now);
        tell(nodes[1], second, now);
        if (watchdog_look(&watchdog, &(struct heartbeats){nodes, 2, 0}, now) >= 10)
            break;
    }
    free(nodes[0]);
    free(nodes[1]);
    free(watchdog.sightings);
    return now < 1000 ? now : NEVER;
}

static const struct story waiter = {0, 0, NEVER, CALL_Recv};

static void counts_from_the_last_progress_of_any_rank(void **state)
{
    (void)state;
    assert_in_range(time_of_alarm(waiter, (struct story){500, NEVER, NEVER, 0}, 2), 510, 512);
    assert_int_equal(time_of_alarm(waiter, (struct story){NEVER, NEVER, NEVER, 0}, 2), NEVER);
}

static void counts_from_the_first_wait_after_a_long_computation(void **state)
{
    (void)state;
    struct story busy = {0, NEVER, NEVER, 0};
    assert_int_equal(time_of_alarm(busy, busy, 2), NEVER);
    assert_in_range(time_of_alarm(busy, (struct story){0, 500, NEVER, CALL_Barrier}, 2), 510, 512);
}

static void trusts_no_heartbeat_that_is_late_or_missing(void **state)
{
    (void)state;
    struct story busy_until_later = {100, 100, NEVER, CALL_Recv};
    assert_int_equal(time_of_alarm(busy_until_later, (struct story){0, 0, 50, CALL_Recv}, 2),
                     NEVER);
    assert_int_equal(time_of_alarm(waiter, waiter, 3), NEVER);
}

static void gives_a_slow_start_minutes(void **state)
{
    (void)state;
    struct story starting = {0, 0, NEVER, CALL_Init};
    assert_in_range(time_of_alarm(starting, starting, 2), 300, 303);
    assert_in_range(time_of_alarm(starting, (struct story){0, NEVER, NEVER, 0}, 2), 10, 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_from_the_last_progress_of_any_rank),
        cmocka_unit_test(counts_from_the_first_wait_after_a_long_computation),
        cmocka_unit_test(trusts_no_heartbeat_that_is_late_or_missing),
        cmocka_unit_test(gives_a_slow_start_minutes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
