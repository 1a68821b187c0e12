/* Spins 22 frames deep for the seconds given, reading the clock. Prints the microseconds that one
 * sample takes from it, and the microseconds a second that other threads use.
 *
 * Profilers' signals are blocked and let in by turns, and the longest pause of each turn is noted;
 * the difference of the medians is steady even on a noisy machine. With a second argument it takes
 * signals that do nothing, which is the floor. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { TURN_NS = 10000000, MOST_TURNS = 10000 };

static long pauses_ns[2][MOST_TURNS];
static volatile int returns;

static long read_ns(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

__attribute__((noinline)) static void level0(int turns)
{
    sigset_t profilers;
    sigemptyset(&profilers);
    profilers.__val[0] = 1UL << 32; /* signal 33, which only the bare system call can block */
    sigaddset(&profilers, SIGPROF);
    sigaddset(&profilers, SIGALRM);
    for (int turn = 0; turn < 2 * turns; turn++) {
        syscall(SYS_rt_sigprocmask, turn % 2 ? SIG_UNBLOCK : SIG_BLOCK, &profilers, NULL,
                sizeof(long));
        long *longest = &pauses_ns[turn % 2][turn / 2];
        for (long last = read_ns(CLOCK_MONOTONIC), end = last + TURN_NS, now; last < end;
             last = now)
            if ((now = read_ns(CLOCK_MONOTONIC)) - last > *longest)
                *longest = now - last;
    }
}

#define LEVEL(outer, inner)                                                                        \
    __attribute__((noinline)) static void level##outer(int turns)                                  \
    {                                                                                              \
        level##inner(turns);                                                                       \
        returns += outer;                                                                          \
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

static int compare(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

int main(int argc, char **argv)
{
    timer_t timer;
    double seconds = atof(argv[1]);
    int turns = (int)(seconds * 1e9 / TURN_NS / 2) % MOST_TURNS;
    signal(SIGALRM, ignore);
    if (argc > 2 && timer_create(CLOCK_THREAD_CPUTIME_ID, NULL, &timer) == 0)
        timer_settime(timer, 0, &(struct itimerspec){{0, 4000000}, {0, 1}}, NULL);
    level16(turns);
    long own_ns = read_ns(CLOCK_THREAD_CPUTIME_ID);
    long others_ns = read_ns(CLOCK_PROCESS_CPUTIME_ID) - own_ns;
    for (int i = 0; i < 2; i++)
        qsort(pauses_ns[i], turns, sizeof **pauses_ns, compare);
    long sample_ns = pauses_ns[1][turns / 2] - pauses_ns[0][turns / 2];
    printf("%.2f %.0f\n", (double)sample_ns / 1e3, (double)others_ns / 1e3 / seconds);
    return 0;
}
