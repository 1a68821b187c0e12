/* Spins 22 frames deep for the seconds given, reading the clock, and prints the microseconds a
 * second that interruptions took from it. Pauses of over 200 us are other processes' doing.
 * With a second argument it takes 250 signals a second that do nothing, which is the floor. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static long now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static volatile long stolen_ns, own_ns;

__attribute__((noinline)) static void level0(long duration_ns)
{
    for (long last = now_ns(), now; own_ns < duration_ns; last = now) {
        long gap = (now = now_ns()) - last;
        own_ns += gap < 200000 ? gap : 0;
        stolen_ns += gap > 500 && gap < 200000 ? gap : 0;
    }
}

#define LEVEL(outer, inner)                                                                        \
    __attribute__((noinline)) static void level##outer(long duration_ns)                           \
    {                                                                                              \
        level##inner(duration_ns);                                                                 \
        own_ns += outer;                                                                           \
    }
#define LEVELS(a, b, c, d, e) LEVEL(b, a) LEVEL(c, b) LEVEL(d, c) LEVEL(e, d)
LEVELS(0, 1, 2, 3, 4)
LEVELS(4, 5, 6, 7, 8)
LEVELS(8, 9, 10, 11, 12)
LEVELS(12, 13, 14, 15, 16)

static void ignore(int number)
{
    (void)number;
}

int main(int argc, char **argv)
{
    timer_t timer;
    signal(SIGALRM, ignore);
    if (argc > 2 && timer_create(CLOCK_THREAD_CPUTIME_ID, NULL, &timer) == 0)
        timer_settime(timer, 0, &(struct itimerspec){{0, 4000000}, {0, 1}}, NULL);
    level16((long)(atof(argv[1]) * 1e9));
    printf("%.1f\n", 1e6 * (double)stolen_ns / (double)own_ns);
    return 0;
}
