/* Our digits are printf's. */
#include "../../support/unit.h"
#include "plotfile/io/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void check(double value)
{
    char due[40];
    snprintf(due, sizeof due, "%.17g", value);
    assert_string_equal(decimal_general(value).text, due);
    snprintf(due, sizeof due, "%.17e", value);
    assert_string_equal(decimal_scientific(value).text, due);
    int digits = 15;
    do
        snprintf(due, sizeof due, "%.*g", digits++, value);
    while (strtod(due, NULL) != value);
    assert_string_equal(decimal_exact(value).text, due);
}

static void check_around(double value)
{
    double below = value, above = value;
    check(-value);
    for (int i = 0; i < 8; i++) {
        check(below = nextafter(below, 0));
        check(above = nextafter(above, INFINITY));
    }
}

static void round_numbers_and_their_neighbours(void **state)
{
    (void)state;
    for (int power = -70; power <= 70; power++) {
        check_around(ldexp(1, power));
        check_around(pow(10, power));
    }
    check_around(0);
    check_around(INFINITY);
    assert_string_equal(decimal_exact(-NAN).text, "nan");
}

static void random_numbers_long_and_short(void **state)
{
    (void)state;
    uint64_t seed = 10;
    for (int round = 0; round < 50000; round++) {
        double whole = random_below(&seed, 1 << 26) * 0x1p27 + random_below(&seed, 1 << 27);
        whole = floor(ldexp(whole, -(int)random_below(&seed, 53)));
        check(ldexp(whole, (int)random_below(&seed, 130) - 110));
        check(whole / pow(10, (double)random_below(&seed, 23)));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(round_numbers_and_their_neighbours),
        cmocka_unit_test(random_numbers_long_and_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
