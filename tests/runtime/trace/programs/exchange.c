/* Passes messages round a ring, inside zones and a region, as many times as its argument says. */
#include <mpi.h>
#include <rankwise.h>
#include <stdlib.h>
#include <unistd.h>

static void step(int rank, int ranks)
{
    RANKWISE_ZONE("step \"quoted\"");
    int in, out = rank;
    MPI_Request request;
    MPI_Irecv(&in, 1, MPI_INT, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, &request);
    MPI_Send(&out, 1, MPI_INT, (rank + 1) % ranks, 3, MPI_COMM_WORLD); /* the send */
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    /* A second argument names a file to wait for. */
    while (argc > 2 && access(argv[2], F_OK) != 0)
        usleep(10000);
    MPI_Pcontrol(1, "ring");
    for (long i = strtol(argv[1], NULL, 10); i > 0; i--)
        step(rank, ranks);
    MPI_Pcontrol(-1, "ring");
    {
        RANKWISE_ZONE("nap");
        usleep(20000);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
