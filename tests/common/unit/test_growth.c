#include "../../support/unit.h"

#include "common/growth.h"

#include <math.h>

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

static double rate_of(double (*curve)(double))
{
    double values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = curve(i / (COUNT - 1.0));
    return growth_of(values, COUNT).rate * (COUNT - 1);
}

static void gives_the_rate_of_a_leak(void **state)
{
    (void)state;
    double (*const curves[])(double) = {leak, slow_leak, late_leak, leak_and_scratch};
    for (size_t i = 0; i < sizeof curves / sizeof *curves; i++)
        assert_in_range(lround(rate_of(curves[i])), 90, 110);
}

static void gives_none_for_what_levels_off(void **state)
{
    (void)state;
    double (*const curves[])(double) = {start_up, full_cache, filling_cache, one_jump, scratch};
    for (size_t i = 0; i < sizeof curves / sizeof *curves; i++)
        assert_int_equal(lround(rate_of(curves[i])), 0);
    assert_int_equal(lround(growth_of((double[]){1, 2, 3}, 3).rate), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_rate_of_a_leak),
        cmocka_unit_test(gives_none_for_what_levels_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
