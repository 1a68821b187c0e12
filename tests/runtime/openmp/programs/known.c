/* Two threads that sleep for known times, in rounds of 10 units. It prints the second's total.
 *   known serial | uneven | spinning | turns | critical | even | tasks | forms */
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { ROUNDS = 3, UNIT_US = 40000 };

static double second_worked_s;

__attribute__((noinline)) static void work(int units)
{
    double start = omp_get_wtime();
    usleep(units * UNIT_US);
    if (omp_get_thread_num() == 1)
        second_worked_s += omp_get_wtime() - start;
}

__attribute__((noinline)) static void serial_part(void)
{
    work(8);
    __asm__ volatile("");
}

static void one_round(const char *way)
{
    if (strcmp(way, "serial") == 0)
        serial_part();
#pragma omp parallel /* the region */
    {
        int second = omp_get_thread_num();
        if (strcmp(way, "serial") == 0) {
            work(2);
        } else if (strcmp(way, "uneven") == 0 || strcmp(way, "spinning") == 0) {
            work(second ? 10 : 2);
        } else if (strcmp(way, "turns") == 0) {
            work(second ? 5 : 0);
#pragma omp barrier
            work(second ? 0 : 5);
        } else if (strcmp(way, "critical") == 0) {
#pragma omp critical
            work(5);
        } else if (strcmp(way, "tasks") == 0) {
#pragma omp single nowait
            for (int task = 0; task < 4; task++) {
#pragma omp task
                work(5);
            }
        } else {
            work(10);
        }
    }
}

/* Each construct reaches the library by another call, whose arguments must all arrive. */
static void use_every_form(void)
{
    long sums[6] = {0}, order = 0;
#pragma omp parallel for schedule(dynamic, 7)
    for (int i = 3; i < 1000; i += 5)
        __atomic_add_fetch(&sums[0], i, __ATOMIC_RELAXED);
#pragma omp parallel for schedule(runtime)
    for (int i = 1000; i > 0; i -= 3)
        __atomic_add_fetch(&sums[1], i, __ATOMIC_RELAXED);
#pragma omp parallel for ordered schedule(guided)
    for (int i = 0; i < 20; i++) {
#pragma omp ordered
        order = order * 3 + i;
    }
#pragma omp parallel sections
    {
#pragma omp section
        sums[2] = 11;
#pragma omp section
        sums[3] = 13;
    }
#pragma omp parallel
    {
        long copied = 0;
#pragma omp single copyprivate(copied)
        copied = 17;
#pragma omp parallel num_threads(2)
        __atomic_add_fetch(&sums[4], copied, __ATOMIC_RELAXED);
#pragma omp single
#pragma omp taskloop grainsize(3)
        for (int i = 5; i < 50; i += 2)
            __atomic_add_fetch(&sums[5], i, __ATOMIC_RELAXED);
    }
    printf("%ld %ld %ld %ld %ld %ld %ld\n", sums[0], sums[1], sums[2], sums[3], sums[4], sums[5],
           order);
}

int main(int argc, char **argv)
{
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    const char *way = argc > 1 ? argv[1] : "even";
    if (strcmp(way, "forms") == 0)
        use_every_form();
    else {
        for (int round = 0; round < ROUNDS; round++)
            one_round(way);
        printf("%f\n", second_worked_s);
    }
    return MPI_Finalize();
}
