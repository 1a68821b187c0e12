/* Each rank fills a ghost cell for its left neighbour. Rank 1 has no buffer, so it crashes. */
#include <mpi.h>
#include <stdlib.h>

static void update_halo(double *ghost, int rank)
{
    double value = 1.5 * rank;
    ghost[0] = value;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    double *ghost = rank == 1 ? NULL : malloc(sizeof *ghost);
    update_halo(ghost, rank);
    MPI_Barrier(MPI_COMM_WORLD);

    free(ghost);
    MPI_Finalize();
    return 0;
}
