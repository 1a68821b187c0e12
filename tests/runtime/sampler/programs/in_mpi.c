/* Rank 0 computes for the CPU seconds given, while the others wait for it in MPI. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static volatile double sink;

__attribute__((noinline)) static void work(double seconds)
{
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        for (int i = 0; i < 100000; i++)
            sink = sink + 1;
}

__attribute__((noinline)) static void meet(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* barrier */
    sink = 0;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        work(atof(argv[1]));
    meet();
    if (argc > 2 && rank == 1 && strcmp(argv[2], "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7); /* abort */
    if (argc > 2 && rank == 1 && strcmp(argv[2], "error") == 0)
        MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_WORLD); /* error */
    if (argc > 2 && rank == 1 && strcmp(argv[2], "fault") == 0)
        MPI_Send((void *)8, 1, MPI_INT, 0, 0, MPI_COMM_WORLD); /* fault */
    work(0.05);
    MPI_Finalize();
    return 0;
}
