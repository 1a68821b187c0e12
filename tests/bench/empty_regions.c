/* Prints the nanoseconds that an empty parallel region takes: the best of many short batches. It
 * runs for a fixed time, since a region that has to wait for a core takes milliseconds. */
#include <omp.h>
#include <stdio.h>

enum { REGIONS = 200 };

int main(void)
{
    double best = 1;
    for (double start, end = omp_get_wtime() + 0.05; (start = omp_get_wtime()) < end;) {
        for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel
            __asm__ volatile("");
        }
        double each = (omp_get_wtime() - start) / REGIONS;
        best = each < best ? each : best;
    }
    printf("%.1f\n", best * 1e9);
    return 0;
}
