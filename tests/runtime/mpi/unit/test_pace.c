/* Untimed calls, on simulated sites whose true totals are known. */
#include "../../../support/unit.h"

#include "runtime/mpi/pace.h"

#include <math.h>
#include <stdbool.h>

enum { SAMPLE_TICKS = 12000000 }; /* 250 Hz at 3 GHz */

struct workload {
    const char *name;
    uint32_t usual, spread; /* ticks */
    uint32_t rare, period;  /* one call in `period` takes `rare` */
    bool is_regular;        /* they come in step, and not at random */
    double least_untimed;   /* of a million calls */
};

static const struct workload workloads[] = {
    {"even", 300, 60, 0, 0, false, 0.9},
    {"spread out", 100, 2000, 0, 0, false, 0.9},
    {"alternating", 200, 20, 2000, 2, true, 0.85},
    {"in step with the gaps", 200, 20, 8000, 16, true, 0.5},
    {"a slow call in 100", 200, 50, 30000, 100, false, 0},
    {"a long call in 500", 200, 50, 300000, 500, false, 0},
    {"an interrupt now and then", 300, 60, 70000, 100000, false, 0.8},
    {"a very long call in 1,000", 200, 50, 30000000, 1000, true, 0},
};

struct outcome {
    double counted, real, untimed;
};

/* What call_returned_paced does. The sampler starts the clock of a call that it interrupts. */
static uint64_t count_call(struct pace *pace, uint64_t now, uint64_t ticks, double *untimed)
{
    uint64_t until_sample = SAMPLE_TICKS - now % SAMPLE_TICKS;
    if (pace->untimed && ticks <= until_sample) {
        pace->untimed--;
        ++*untimed;
        return pace->ticks;
    }
    uint64_t measured = pace->untimed ? ticks - until_sample : ticks;
    pace_note(pace, measured, now + ticks);
    return measured;
}

static struct outcome simulate(const struct workload *load, uint32_t calls, uint64_t seed)
{
    struct pace pace = {0};
    struct outcome outcome = {0};
    uint64_t now = 0;
    for (uint32_t call = 1; call <= calls; call++) {
        bool is_rare = load->period && (load->is_regular ? call % load->period == 0
                                                         : !random_below(&seed, load->period));
        uint64_t ticks = is_rare ? load->rare : load->usual + random_below(&seed, load->spread);
        outcome.counted += (double)count_call(&pace, now, ticks, &outcome.untimed);
        outcome.real += (double)ticks;
        now += ticks + 5000 + random_below(&seed, 1000);
    }
    return outcome;
}

static void totals_are_within_five_per_cent(void **state)
{
    (void)state;
    for (size_t i = 0; i < sizeof workloads / sizeof *workloads; i++)
        for (uint32_t calls = 10000; calls <= 1000000; calls *= 10)
            for (uint64_t seed = 1; seed <= (calls < 1000000 ? 10U : 2U); seed++) {
                struct outcome got = simulate(&workloads[i], calls, seed);
                if (fabs(got.counted / got.real - 1) > 0.05)
                    fail_msg("%s, %u calls: %.3f of the real time", workloads[i].name, calls,
                             got.counted / got.real);
                if (calls == 1000000 && got.untimed < workloads[i].least_untimed * calls)
                    fail_msg("%s: only %.0f calls were untimed", workloads[i].name, got.untimed);
            }
}

static void a_site_that_turns_slow_is_timed_again(void **state)
{
    (void)state;
    struct pace pace = {0};
    double untimed = 0;
    uint64_t now = 0;
    for (; now < 100000 * 300ULL || !pace.untimed; now += 300)
        count_call(&pace, now, 300, &untimed);
    assert_true(count_call(&pace, now, 10ULL * SAMPLE_TICKS, &untimed) >= 9ULL * SAMPLE_TICKS);
    assert_int_equal(pace.untimed, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(totals_are_within_five_per_cent),
                                       cmocka_unit_test(a_site_that_turns_slow_is_timed_again)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
