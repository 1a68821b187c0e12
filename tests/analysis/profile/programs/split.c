/* split SECONDS: 50% in heavy, 30% in light, which is inlined, and 20% asleep. It prints the shares
 * as it measured them, since a busy machine stretches the work and not the sleep. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static volatile double sink;

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* Each loop stays on one line, so that the line's share is known too. */
// clang-format off
static __attribute__((noinline)) void heavy(double until)
{
    while (now(CLOCK_THREAD_CPUTIME_ID) < until)
        for (int i = 0; i < 200000; i++) sink = sink * 0.5 + 1; /* heavy loop */
}

static inline __attribute__((always_inline)) void light(double until)
{
    while (now(CLOCK_THREAD_CPUTIME_ID) < until)
        for (int i = 0; i < 200000; i++) sink = sink * 0.25 + 2; /* light loop */
}
// clang-format on

/* Ending in a call, it leaves no frame of its own. */
static __attribute__((noinline)) void rest(double seconds)
{
    usleep((useconds_t)(seconds * 1e6)); /* the sleep */
}

int main(int argc, char **argv)
{
    double seconds = argc > 1 ? strtod(argv[1], NULL) : 1;
    double start = now(CLOCK_MONOTONIC);
    heavy(now(CLOCK_THREAD_CPUTIME_ID) + 0.5 * seconds);
    double after_heavy = now(CLOCK_MONOTONIC);
    rest(0.2 * seconds);
    double after_rest = now(CLOCK_MONOTONIC);
    light(now(CLOCK_THREAD_CPUTIME_ID) + 0.3 * seconds);
    double end = now(CLOCK_MONOTONIC), whole = end - start;
    printf("{\"heavy\": %f, \"rest\": %f, \"light\": %f}\n", (after_heavy - start) / whole,
           (after_rest - after_heavy) / whole, (end - after_rest) / whole);
    return 0;
}
