#include "../../../support/unit.h"

#include "common/memory.h"
#include "launch/agent/stop_state.h"

enum { ANSWER_S = 10, LATE_S = ANSWER_S + DEBUGGER_TIMEOUT_S + 1 };

static void test_each_step_of_a_stop(void **state)
{
    (void)state;
    static const struct {
        enum stop_state from;
        struct stop_facts facts;
        enum stop_state to;
    } steps[] = {
        {NODE_RUNNING, {.elapsed_s = LATE_S}, NODE_RUNNING},
        {NODE_RUNNING, {.ordered = true, .end_ordered = true}, NODE_RECORDING},

        {NODE_RECORDING, {.ordered = true}, NODE_RECORDED},
        {NODE_RECORDING, {.awaits_debugger = true, .end_ordered = true}, NODE_RECORDING},
        {NODE_RECORDING, {.awaits_debugger = true, .elapsed_s = LATE_S}, NODE_RECORDED},
        {NODE_RECORDING,
         {.awaits_debugger = true, .attended = true, .elapsed_s = LATE_S},
         NODE_RECORDING},
        {NODE_RECORDING,
         {.awaits_debugger = true, .attended = true, .by_signal = true},
         NODE_RECORDED},

        {NODE_RECORDED, {.all_recorded = true}, NODE_RECORDED},
        {NODE_RECORDED, {.end_ordered = true}, NODE_ENDING},
        {NODE_RECORDED, {.elapsed_s = LATE_S}, NODE_ENDING},
        {NODE_RECORDED, {.attended = true, .elapsed_s = LATE_S}, NODE_RECORDED},
        {NODE_RECORDED, {.gave_order = true}, NODE_RECORDED},
        {NODE_RECORDED, {.gave_order = true, .all_recorded = true}, NODE_COLLECTING},
        {NODE_RECORDED, {.gave_order = true, .elapsed_s = LATE_S}, NODE_COLLECTING},

        {NODE_COLLECTING, {.gave_order = true}, NODE_ENDING},
        {NODE_ENDING, {.awaits_debugger = true}, NODE_ENDING},
    };
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        struct stop_facts facts = steps[i].facts;
        facts.answer_s = ANSWER_S;
        if (stop_next_state(steps[i].from, &facts) != steps[i].to)
            fail_msg("row %zu", i);
    }
}

static void test_with_nobody_at_a_debugger_every_stop_ends_in_time(void **state)
{
    (void)state;
    for (unsigned bits = 0; bits < 1 << 5; bits++) {
        struct stop_facts facts = {.ordered = true,
                                   .gave_order = bits & 1,
                                   .awaits_debugger = bits & 2,
                                   .all_recorded = bits & 4,
                                   .end_ordered = bits & 8,
                                   .by_signal = bits & 16,
                                   .elapsed_s = LATE_S,
                                   .answer_s = ANSWER_S};
        enum stop_state now = NODE_RUNNING;
        for (enum stop_state next; (next = stop_next_state(now, &facts)) != now; now = next)
            assert_true(next > now);
        assert_int_equal(now, NODE_ENDING);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_step_of_a_stop),
        cmocka_unit_test(test_with_nobody_at_a_debugger_every_stop_ends_in_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
