/* Uses zones in the way that its argument names. Times are planted by sleeping, which can overrun
 * but never falls short; each scenario prints what its own clock measured. */
#define _GNU_SOURCE 1
#include <rankwise.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void descend(int depth)
{
    RANKWISE_ZONE("recursive");
    usleep(10000);
    if (depth > 1)
        descend(depth - 1);
}

static void nested(void)
{
    double start = now_s();
    {
        RANKWISE_ZONE("outer");
        usleep(30000);
        descend(5);
    }
    printf("%.6f\n", now_s() - start);
}

static void *count_to_a_thousand(void *barrier)
{
    for (int i = 0; i < 1000; i++) {
        RANKWISE_ZONE("counted");
    }
    if (barrier)
        pthread_barrier_wait(barrier);
    RANKWISE_ZONE("left by pthread_exit");
    pthread_exit(NULL);
}

static void threads_together(void)
{
    enum { THREADS = 144 };
    pthread_t threads[THREADS];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, count_to_a_thousand, &barrier);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void threads_in_turn(void)
{
    for (int i = 0; i < 500; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, count_to_a_thousand, NULL);
        pthread_join(thread, NULL);
    }
}

static void named(int names)
{
    rankwise_zone_end();
    for (int i = 0; i < 2 * names; i++) {
        char name[32];
        snprintf(name, sizeof name, "level %d", i % names);
        rankwise_zone_begin(name);
        rankwise_zone_end();
    }
}

static void forking(char *self)
{
    RANKWISE_ZONE("parent");
    for (int child = 0; child < 2; child++) {
        if (fork() == 0) {
            RANKWISE_ZONE("child");
            if (child)
                execl(self, self, "named", "1", (char *)NULL);
            exit(0);
        }
        wait(NULL);
    }
}

static void print_zone(const struct rankwise_zone_totals *zone, void *out)
{
    fprintf(out, "%s: %llu\n", zone->name, (unsigned long long)zone->calls);
}

static void exit_inside(void)
{
    RANKWISE_ZONE("open");
    usleep(20000);
    rankwise_zones_visit(print_zone, stdout);
    if (chdir("/") == 0)
        exit(3);
}

int main(int argc, char **argv)
{
    const char *scenario = argc > 1 ? argv[1] : "";
    if (strcmp(scenario, "nested") == 0)
        nested();
    else if (strcmp(scenario, "together") == 0)
        threads_together();
    else if (strcmp(scenario, "in-turn") == 0)
        threads_in_turn();
    else if (strcmp(scenario, "named") == 0 && argc > 2)
        named((int)strtol(argv[2], NULL, 10));
    else if (strcmp(scenario, "fork") == 0)
        forking(argv[0]);
    else if (strcmp(scenario, "exit") == 0)
        exit_inside();
    else
        return 2;
    return 0;
}
