/* Two ranks swap a value in each step. The run ends well, though it has two mistakes. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank;
    double mine = 1, theirs = 0, largest = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 10; step++) {
        MPI_Request request;
        MPI_Isend(&mine, 1, MPI_DOUBLE, 1 - rank, step, MPI_COMM_WORLD, &request);
        if (rank == 0 || step < 9) /* Rank 1 leaves out the last receive. */
            MPI_Recv(&theirs, 1, MPI_DOUBLE, 1 - rank, step, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        mine += theirs;
    }
    MPI_Op op = rank == 0 ? MPI_MAX : MPI_SUM; /* All ranks must give the same operator. */
    MPI_Allreduce(&mine, &largest, 1, MPI_DOUBLE, op, MPI_COMM_WORLD);
    if (rank == 0)
        printf("largest: %g\n", largest);
    return MPI_Finalize();
}
