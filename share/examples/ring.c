/* Each rank passes a number to the next. All of them receive before they send, so they deadlock. */
#include <mpi.h>

static double pass_on(double mine, int rank, int ranks)
{
    int left = (rank + ranks - 1) % ranks, right = (rank + 1) % ranks;
    double theirs;
    MPI_Recv(&theirs, 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&mine, 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD);
    return theirs;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    pass_on(1.5 * rank, rank, ranks);
    MPI_Finalize();
    return 0;
}
