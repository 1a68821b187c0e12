/* Both ranks send before they receive, and the receive has the wrong type. It works by luck. */
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, mine[4] = {1, 2, 3, 4};
    float theirs[4];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Send(mine, 4, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    MPI_Recv(theirs, 4, MPI_FLOAT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
