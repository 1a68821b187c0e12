/* leak STEPS: rank 1 forgets to free its buffer, and so loses 2 MiB in each step. */
#include <mpi.h>
#include <stdlib.h>

enum { CELLS = 1 << 18 };

/* NOLINTBEGIN(clang-analyzer-unix.Malloc) */
static void exchange(int rank)
{
    double *buffer = malloc(CELLS * sizeof *buffer);
    for (int i = 0; i < CELLS; i++)
        buffer[i] = rank;
    MPI_Allreduce(MPI_IN_PLACE, buffer, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank != 1)
        free(buffer);
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long steps = argc > 1 ? strtol(argv[1], NULL, 10) : 100;
    for (long step = 0; step < steps; step++)
        exchange(rank);
    MPI_Finalize();
    return 0;
}
