/* It calls nothing of MPI's that is not wrapped, so a linker may leave MPI itself out. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Barrier(MPI_COMM_WORLD); /* the barrier */
    fclose(fopen("result.txt", "w"));
    MPI_Finalize();
    puts("done");
    return 0;
}
