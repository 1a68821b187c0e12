/* Two ranks that each wait for the other, once they have made the files up.0 and up.1. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    int rank, cell;
    char name[16];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(name, sizeof name, "up.%d", rank);
    fclose(fopen(name, "w"));
    MPI_Recv(&cell, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* STALL */
    return MPI_Finalize();
}
