/* blocked_sweep WIDTH CELLS ROWS STEPS: the rate, in Gcell/s, of the heat equation on WIDTH x CELLS
 * x CELLS cells by one vectorised sweep a step, in blocks of ROWS rows. It has huge pages, and is
 * spared the filling of halos. On a small grid this is the rate in cache. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>

enum { LINE_CELLS = 8, HUGE_PAGE = 2 << 20 };

struct grid {
    long width, cells, row, plane;
};

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void step_row(const struct grid *grid, double *restrict next, const double *restrict old)
{
    long width = grid->width, row = grid->row, plane = grid->plane;
#pragma omp simd simdlen(8)
    for (long i = 0; i < width; i++)
        next[i] = 0.4 * old[i] + 0.1 * (old[i - 1] + old[i + 1] + old[i - row] + old[i + row] +
                                        old[i - plane] + old[i + plane]);
}

static void step(const struct grid *grid, long rows, double *next, const double *old)
{
    for (long first = 1; first <= grid->cells; first += rows)
        for (long k = 1; k <= grid->cells; k++)
            for (long j = first; j < MIN(first + rows, grid->cells + 1); j++) {
                long start = k * grid->plane + j * grid->row;
                step_row(grid, next + start, old + start);
            }
}

int main(int argc, char **argv)
{
    if (argc != 5)
        return 2;
    long width = atol(argv[1]), cells = atol(argv[2]), rows = atol(argv[3]), steps = atol(argv[4]);
    struct grid grid = {width, cells, roundup(width, LINE_CELLS) + LINE_CELLS, 0};
    grid.plane = grid.row * (cells + 2);
    long size = grid.plane * (cells + 2);
    size_t bytes = roundup(2 * size * sizeof(double), HUGE_PAGE);
    double *both = aligned_alloc(HUGE_PAGE, bytes);
    if (!both)
        return 1;
    madvise(both, bytes, MADV_HUGEPAGE);
    for (long i = 0; i < 2 * size; i++)
        both[i] = (double)(1 + i % 7);

    double start = now_s();
    for (long n = 0; n < steps; n++)
        step(&grid, rows, both + (n + 1) % 2 * size, both + n % 2 * size);
    printf("%.4g\n", (double)(width * cells * cells * steps) / (now_s() - start) * 1e-9);
    int status = both[size / 2] > 0 ? 0 : 1;
    free(both);
    return status;
}
