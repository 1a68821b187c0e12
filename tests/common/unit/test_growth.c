#include "../../support/unit.h"

#include "common/growth.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { COUNT = 24 };

static double leak(double t)
{
    return 100 * t;
}
static double slow_leak(double t)
{
    return 1000 + 100 * t;
}
static double late_leak(double t)
{
    return fmax(100 * (t - 0.5), 0);
}
static double leak_and_scratch(double t)
{
    return 100 * t + (lround(t * (COUNT - 1)) % 3 == 1 ? 500 : 0);
}
static double start_up(double t)
{
    return fmin(1000 * t, 100);
}
static double full_cache(double t)
{
    return fmin(100 * t, 80);
}
static double filling_cache(double t)
{
    return 100 * (1 - exp(-4 * t));
}
static double one_jump(double t)
{
    return t < 0.7 ? 10 : 100;
}
static double scratch(double t)
{
    return 1 + 100 * fmod(4.5 * t, 1);
}

static double half_pace(double t)
{
    return t < 0.6 ? 200 * t : 120 + 70 * (t - 0.6);
}
static double long_pause(double t)
{
    return 100 * (t < 0.4 ? t : t < 0.75 ? 0.4 : t - 0.35);
}
static double very_late(double t)
{
    return 1 + fmax(100 * (t - 0.7), 0);
}
static double freed_at_end(double t)
{
    return t < 0.95 ? 100 * t : 0;
}
static double slow_scratch(double t)
{
    return 1 + 100 * fmod(2.9 * t, 1);
}
static double start_up_and_jump(double t)
{
    return fmin(300 * t, 100) + (t > 0.9 ? 100 : 0);
}

/* The clock is even, and so is the work, of which there is STEPS in all. */
static struct growth_times even_times(double steps)
{
    struct growth_times times = {.count = COUNT};
    for (int i = 0; i < COUNT; i++) {
        times.wall_s[i] = times.active_s[i] = i / (COUNT - 1.0);
        times.steps[i] = steps * times.wall_s[i];
    }
    return times;
}

static double rate_at(const struct growth_times *times, double (*curve)(double))
{
    double values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = curve(i / (COUNT - 1.0));
    return growth_of(times, values).per_s;
}

static double rate_of(double (*curve)(double), double steps)
{
    struct growth_times times = even_times(steps);
    return rate_at(&times, curve);
}

static void gives_the_rate_of_a_leak(void **state)
{
    (void)state;
    double (*const curves[])(double) = {leak,      slow_leak,   late_leak, leak_and_scratch,
                                        very_late, freed_at_end};
    for (int steps = 0; steps <= 1000; steps += 1000) {
        for (size_t i = 0; i < sizeof curves / sizeof *curves; i++)
            assert_in_range(lround(rate_of(curves[i], steps)), 85, 115);
        assert_true(rate_of(half_pace, steps) > 0);
        assert_true(rate_of(long_pause, steps) > 0);
    }
}

static void gives_none_for_what_levels_off(void **state)
{
    (void)state;
    double (*const curves[])(double) = {start_up, full_cache,   filling_cache,    one_jump,
                                        scratch,  slow_scratch, start_up_and_jump};
    for (int steps = 0; steps <= 1000; steps += 1000)
        for (size_t i = 0; i < sizeof curves / sizeof *curves; i++)
            assert_int_equal(lround(rate_of(curves[i], steps)), 0);
    assert_true(growth_of(&(struct growth_times){0}, NULL).per_s == 0);
}

/* Before each point the program may stall for many times its whole length, unnoticed. */
static void stalls_neither_hide_a_leak_nor_make_one(void **state)
{
    (void)state;
    unsigned short seed[3] = {1, 2, 3};
    for (int trial = 0; trial < 2000; trial++) {
        struct growth_times times = even_times(1000);
        for (int i = 1; i < COUNT; i++)
            times.wall_s[i] = times.active_s[i] =
                times.active_s[i - 1] + 0.04 + (erand48(seed) < 0.1 ? 20 * erand48(seed) : 0);
        assert_true(rate_at(&times, leak) > 0);
        assert_true(rate_at(&times, leak_and_scratch) > 0);
        assert_true(rate_at(&times, start_up) == 0);
    }
}

static void a_stop_changes_only_the_rate(void **state)
{
    (void)state;
    for (int stop = 1; stop < COUNT; stop++) {
        struct growth_times times = even_times(0);
        for (int i = stop; i < COUNT; i++)
            times.wall_s[i] += 100;
        assert_true(rate_at(&times, leak) > 0);
        assert_true(rate_at(&times, full_cache) == 0);
    }
}

static void loading_in_steps_before_the_real_work_is_no_leak(void **state)
{
    (void)state;
    struct growth_times times = even_times(0);
    for (int i = 0; i < COUNT; i++)
        times.steps[i] = 10 * fmin(200 * times.wall_s[i], 100);
    for (int i = 0; i < COUNT; i++)
        times.wall_s[i] = times.active_s[i] *= 4;
    double values[COUNT];
    memcpy(values, times.steps, sizeof values);
    assert_true(growth_of(&times, values).per_s == 0);
}

static void the_last_of_the_loading_may_be_seen_late(void **state)
{
    (void)state;
    struct growth_times times = even_times(0);
    times.steps[COUNT - 1] = 100;
    assert_true(rate_at(&times, leak) == 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_rate_of_a_leak),
        cmocka_unit_test(gives_none_for_what_levels_off),
        cmocka_unit_test(stalls_neither_hide_a_leak_nor_make_one),
        cmocka_unit_test(a_stop_changes_only_the_rate),
        cmocka_unit_test(loading_in_steps_before_the_real_work_is_no_leak),
        cmocka_unit_test(the_last_of_the_loading_may_be_seen_late),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
