/* Rank 2 waits for a file that never comes, so the other ranks wait for rank 2. */
#include <mpi.h>
#include <unistd.h>

static void wait_for_input(void)
{
    while (access("input.ready", F_OK) != 0)
        sleep(3600);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 2)
        wait_for_input();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
