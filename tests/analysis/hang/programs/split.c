/* Spends three quarters of its time in long_part, by the clock, for two minutes. With an argument
 * it sleeps instead. */
#include <rankwise.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static long now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* By the phase of the clock, so that the split holds however the process is scheduled. */
__attribute__((noinline)) static void spin_while_phase_is(long from_us, long to_us)
{
    for (long phase; (phase = now_us() % 39700) >= from_us && phase < to_us;)
        continue;
}

__attribute__((noinline)) static void long_part(void)
{
    RANKWISE_ZONE("long");
    spin_while_phase_is(0, 29775);
}

__attribute__((noinline)) static void short_part(void)
{
    RANKWISE_ZONE("short");
    spin_while_phase_is(29775, 39700);
}

__attribute__((noinline)) static void doze(void)
{
    sleep(120);
}

int main(int argc, char **argv)
{
    (void)argv;
    puts("started");
    fflush(stdout);
    if (argc > 1)
        doze();
    for (long end_us = now_us() + 120000000; argc == 1 && now_us() < end_us;) {
        long_part();
        short_part();
    }
    return 0;
}
