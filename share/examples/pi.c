/* A healthy program: it computes pi by the midpoint rule.  Usage: pi [INTERVALS] */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static double sum_my_intervals(long intervals, int rank, int ranks)
{
    double width = 1.0 / intervals, sum = 0;
    for (long i = rank; i < intervals; i += ranks) {
        double x = (i + 0.5) * width;
        sum += 4 / (1 + x * x);
    }
    return sum * width;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    long intervals = argc > 1 ? atol(argv[1]) : 100000000;
    double mine = sum_my_intervals(intervals, rank, ranks), pi;
    MPI_Reduce(&mine, &pi, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("pi = %.8f, error = %.2e\n", pi, fabs(pi - M_PI));

    MPI_Finalize();
    return 0;
}
