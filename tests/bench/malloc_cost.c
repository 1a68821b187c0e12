/* malloc_cost THREADS: the nanoseconds that a malloc and a free take, in the best of many rounds.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { KEPT = 256, PAIRS = 50000, ROUNDS = 100, MOST_THREADS = 16 };

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void *churn(void *result)
{
    void *volatile kept[KEPT] = {0};
    double best_ns = 1e9;
    unsigned random = 1;
    for (int round = 0; round < ROUNDS; round++) {
        double start_ns = now_ns();
        for (int i = 0; i < PAIRS; i++) {
            random = random * 1664525 + 1013904223;
            free(kept[i % KEPT]);
            kept[i % KEPT] = malloc(16 + (random >> 23));
        }
        double each_ns = (now_ns() - start_ns) / PAIRS;
        best_ns = each_ns < best_ns ? each_ns : best_ns;
    }
    for (int i = 0; i < KEPT; i++)
        free(kept[i]);
    *(double *)result = best_ns;
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_THREADS];
    double results[MOST_THREADS], sum = 0;
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    if (count < 1 || count > MOST_THREADS)
        return 2;
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, churn, &results[i]);
    for (int i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        sum += results[i];
    }
    printf("%.2f\n", sum / (double)count);
    return 0;
}
