#include "plotfile/io/kernels.h"

/* The fast loops suppose that every value is finite. A sum that is not shows them wrong, and the
 * careful loop starts again. They keep LANES running results, which the compiler turns into
 * vectors of any width with the same result. */
enum { LANES = 32 };

#if defined(__x86_64__) && __has_attribute(target_clones)
#define EVERY_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define EVERY_WIDTH
#endif

static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

static void tally_carefully(struct tally *tally, const plotfile_value *values, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        double value = values[i];
        if (isfinite(value)) {
            range_widen(&tally->range, (struct plotfile_range){value, value});
            tally->sum += value;
        } else if (isnan(value)) {
            tally->nan_count++;
        } else {
            tally->inf_count++;
        }
    }
}

EVERY_WIDTH static void tally_quickly(struct tally *tally, const plotfile_value *values,
                                      int64_t count)
{
    double min[LANES], max[LANES], sum[LANES];
    for (int lane = 0; lane < LANES; lane++)
        min[lane] = max[lane] = sum[lane] = values[lane];
    for (int64_t i = LANES; i < count; i += LANES)
        for (int lane = 0; lane < LANES; lane++) {
            min[lane] = lesser(min[lane], values[i + lane]);
            max[lane] = greater(max[lane], values[i + lane]);
            sum[lane] += values[i + lane];
        }
#pragma GCC unroll 8
    for (int half = LANES / 2; half > 0; half /= 2)
        for (int lane = 0; lane < half; lane++) {
            min[lane] = lesser(min[lane], min[lane + half]);
            max[lane] = greater(max[lane], max[lane + half]);
            sum[lane] += sum[lane + half];
        }
    *tally = (struct tally){.range = {min[0], max[0]}, .sum = sum[0]};
}

struct tally kernel_tally(const plotfile_value *values, int64_t count)
{
    struct tally tally = {.range = EMPTY_RANGE};
    int64_t done = count - count % LANES;
    if (done)
        tally_quickly(&tally, values, done);
    if (!isfinite(tally.sum)) {
        tally = (struct tally){.range = EMPTY_RANGE};
        done = 0;
    }
    tally_carefully(&tally, values + done, count - done);
    return tally;
}

static void gap_carefully(struct gap *gap, const plotfile_value *a, const plotfile_value *b,
                          int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        if (isfinite(a[i]))
            gap->largest = greater(gap->largest, fabs(a[i]));
        if (isfinite(a[i]) && isfinite(b[i])) {
            double difference = fabs(a[i] - b[i]);
            gap->max = greater(gap->max, difference);
            gap->sum += difference;
            gap->sum_of_squares += difference * difference;
        } else if (isnan(a[i]) && isnan(b[i])) {
            gap->shared_nans++;
        } else if (a[i] != b[i]) {
            gap->mismatches++;
        }
    }
}

EVERY_WIDTH static void gap_quickly(struct gap *gap, const plotfile_value *a,
                                    const plotfile_value *b, int64_t count)
{
    double max[LANES] = {0}, sum[LANES] = {0}, squares[LANES] = {0}, largest[LANES] = {0};
    for (int64_t i = 0; i < count; i += LANES)
        for (int lane = 0; lane < LANES; lane++) {
            double difference = fabs(a[i + lane] - b[i + lane]);
            max[lane] = greater(max[lane], difference);
            sum[lane] += difference;
            squares[lane] += difference * difference;
            largest[lane] = greater(largest[lane], fabs(a[i + lane]));
        }
#pragma GCC unroll 8
    for (int half = LANES / 2; half > 0; half /= 2)
        for (int lane = 0; lane < half; lane++) {
            max[lane] = greater(max[lane], max[lane + half]);
            sum[lane] += sum[lane + half];
            squares[lane] += squares[lane + half];
            largest[lane] = greater(largest[lane], largest[lane + half]);
        }
    *gap = (struct gap){max[0], sum[0], squares[0], largest[0], 0, 0};
}

struct gap kernel_gap(const plotfile_value *a, const plotfile_value *b, int64_t count)
{
    struct gap gap = {0};
    int64_t done = count - count % LANES;
    if (done)
        gap_quickly(&gap, a, b, done);
    if (!isfinite(gap.sum)) {
        gap = (struct gap){0};
        done = 0;
    }
    gap_carefully(&gap, a + done, b + done, count - done);
    return gap;
}
