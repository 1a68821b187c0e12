/* Spends time in several ways, and prints the seconds that each function took by its own clock.
 * Usage: split ROUNDS MILLISECONDS [cpu]. That is the length of a round, on the CPU clock if so. */
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define PART __attribute__((noinline)) static void

static volatile double sink;
static volatile int length = 100;
static clockid_t clock_id = CLOCK_MONOTONIC;
static int turns = 2000; /* between looks at the clock */

static double now(void)
{
    struct timespec time;
    clock_gettime(clock_id, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin(double seconds)
{
    for (double end = now() + seconds; now() < end;)
        for (int i = 0; i < turns; i++)
            sink = sink * 0.5 + 1; /* spin */
}

PART hot(double seconds)
{
    spin(seconds);
}

PART cool(double seconds)
{
    spin(seconds);
}

/* Its frame has no fixed size, so only the frame pointer leads out of it. */
PART asleep(double seconds)
{
    volatile char array[length];
    array[0] = 0;
    usleep((useconds_t)(seconds * 1e6));
    sink = array[0];
}

PART in_kernel(double seconds)
{
    static char bytes[1 << 20];
    FILE *zeros = fopen("/dev/zero", "r");
    for (double end = now() + seconds; now() < end;)
        sink = (double)read(fileno(zeros), bytes, sizeof bytes);
    fclose(zeros);
}

static struct {
    const char *name;
    void (*run)(double seconds);
    double share, took;
} parts[] = {{"hot", hot, 0.4, 0},
             {"asleep", asleep, 0.3, 0},
             {"cool", cool, 0.2, 0},
             {"in_kernel", in_kernel, 0.1, 0}};

enum { PARTS = sizeof parts / sizeof *parts };

int main(int argc, char **argv)
{
    if (argc > 3) {
        clock_id = CLOCK_THREAD_CPUTIME_ID;
        turns *= 50;
    }
    for (long round = argc > 2 ? atol(argv[1]) : 0; round > 0; round--) {
        for (int i = 0; i < PARTS; i++) {
            double began = now();
            parts[i].run(parts[i].share * atof(argv[2]) / 1e3 * (0.5 + drand48()));
            parts[i].took += now() - began;
        }
    }
    for (int i = 0; i < PARTS; i++)
        printf("%s\"%s\": %f%s", i ? ", " : "{", parts[i].name, parts[i].took,
               i == PARTS - 1 ? "}\n" : "");
    return 0;
}
