#include "plotfile/io/decimal.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 uint128;

enum { MANTISSA_BITS = 53, MOST_FIVES = 32, MOST_DIGITS = 18 };

struct rounded {
    char digits[MOST_DIGITS];
    int count;
    int exponent; /* of the first digit */
    bool negative, reads_back;
};

static uint128 power_of(uint128 base, int exponent)
{
    uint128 power = 1;
    for (; exponent; exponent /= 2, base *= base)
        if (exponent % 2)
            power *= base;
    return power;
}

static void spell(struct rounded *rounded, uint64_t digits)
{
    for (int i = rounded->count - 1; i >= 0; i--, digits /= 10)
        rounded->digits[i] = (char)('0' + digits % 10);
}

/* Times 10^k, a double is its mantissa times 5^k, shifted. False if 128 bits cannot hold that,
 * which leaves magnitudes from about 1e-15 to 1e15. */
static bool round_to(struct rounded *rounded, double value, int count)
{
    if (!isnormal(value))
        return false;
    int twos;
    uint64_t mantissa = (uint64_t)(frexp(fabs(value), &twos) * 0x1p53);
    uint64_t limit = (uint64_t)power_of(10, count);
    *rounded = (struct rounded){.count = count, .negative = value < 0};
    for (rounded->exponent = (int)floor((twos - 1) * (M_LN2 / M_LN10));; rounded->exponent++) {
        int k = count - 1 - rounded->exponent, shift = MANTISSA_BITS - twos - k;
        if (k < 0 || k > MOST_FIVES || shift < 1)
            return false;
        uint128 ulp = power_of(5, k), scaled = mantissa * ulp, unit = (uint128)1 << shift;
        uint128 digits = scaled >> shift, rest = scaled & (unit - 1);
        bool up = rest + (digits & 1) > unit / 2;
        if (digits + up >= limit)
            continue;
        /* Below a power of two, doubles are twice as dense. */
        bool dense = !up && mantissa == UINT64_C(1) << (MANTISSA_BITS - 1);
        rounded->reads_back = (up ? unit - rest : rest) * (dense ? 4 : 2) < ulp;
        spell(rounded, (uint64_t)digits + up);
        return true;
    }
}

/* A point follows the first WHOLE digits, if more do. */
static char *put_digits(char *at, const struct rounded *rounded, int whole)
{
    at = mempcpy(at, rounded->digits, whole);
    if (rounded->count <= whole)
        return at;
    *at++ = '.';
    return mempcpy(at, rounded->digits + whole, rounded->count - whole);
}

static struct decimal as_scientific(const struct rounded *rounded)
{
    struct decimal result = {"-"};
    int size = abs(rounded->exponent);
    char tail[] = {'e', rounded->exponent < 0 ? '-' : '+', (char)('0' + size / 10),
                   (char)('0' + size % 10)};
    memcpy(put_digits(result.text + rounded->negative, rounded, 1), tail, sizeof tail);
    return result;
}

static struct decimal as_general(struct rounded *rounded)
{
    while (rounded->digits[rounded->count - 1] == '0')
        rounded->count--;
    if (rounded->exponent < -4)
        return as_scientific(rounded);
    struct decimal result = {"-"};
    char *at = result.text + rounded->negative;
    if (rounded->exponent < 0)
        memcpy(mempcpy(at, "0.000", 1 - rounded->exponent), rounded->digits, rounded->count);
    else
        put_digits(at, rounded, rounded->exponent + 1);
    return result;
}

/* A program that uses the library may have a decimal comma. */
static struct decimal with_point(struct decimal printed)
{
    char *comma = strchr(printed.text, ',');
    if (comma)
        *comma = '.';
    return printed;
}

struct decimal decimal_general(double value)
{
    struct rounded rounded;
    if (round_to(&rounded, value, 17))
        return as_general(&rounded);
    struct decimal printed;
    snprintf(printed.text, sizeof printed.text, "%.17g", value);
    return with_point(printed);
}

struct decimal decimal_scientific(double value)
{
    struct rounded rounded;
    if (round_to(&rounded, value, MOST_DIGITS))
        return as_scientific(&rounded);
    struct decimal printed;
    snprintf(printed.text, sizeof printed.text, "%.17e", value);
    return with_point(printed);
}

struct decimal decimal_exact(double value)
{
    struct rounded rounded;
    for (int count = 15; round_to(&rounded, value, count); count++)
        if (rounded.reads_back || count == 17)
            return as_general(&rounded);
    struct decimal printed = {"nan"};
    for (int count = 15; count <= 17 && !isnan(value); count++) {
        snprintf(printed.text, sizeof printed.text, "%.*g", count, value);
        if (count == 17 || strtod(printed.text, NULL) == value)
            break;
    }
    return with_point(printed);
}
