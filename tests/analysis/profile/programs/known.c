/* An MPI program whose every count is known: known [exit]. Needs two ranks. */
#include <fcntl.h>
#include <mpi.h>
#include <rankwise.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank;
static double field[1000];

static __attribute__((noinline)) void exchange(void)
{
    RANKWISE_ZONE("exchange");
    if (rank == 0)
        MPI_Send(field, 1000, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD); /* the send */
    else if (rank == 1)
        MPI_Recv(field, 1000, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Ending in a call, it leaves no frame of its own. */
static __attribute__((noinline)) void sum(void)
{
    MPI_Allreduce(MPI_IN_PLACE, field, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD); /* the sum */
}

static void reduce(void)
{
    RANKWISE_ZONE("reduce, \"all\"");
    sum();
}

static void save(void)
{
    RANKWISE_ZONE("save");
    char path[32];
    snprintf(path, sizeof path, "rank%d.dat", rank);
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    for (int i = 0; i < 3; i++)
        if (write(fd, field, sizeof field) < 0)
            abort();
    close(fd);
}

/* Rank 0 gives up once rank 1 is inside a receive that will never be matched. */
static void give_up(void)
{
    RANKWISE_ZONE("doomed");
    if (rank == 1)
        MPI_Sendrecv(field, 1, MPI_DOUBLE, 0, 1, field + 1, 1, MPI_DOUBLE, 0, 2, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    MPI_Recv(field, 1, MPI_DOUBLE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(200000);
    exit(3);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    RANKWISE_ZONE("main");
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Pcontrol(1, "solve");
    for (int step = 0; step < 10; step++) {
        exchange();
        MPI_Pcontrol(1, "norm");
        reduce();
        MPI_Pcontrol(-1, "norm");
    }
    MPI_Pcontrol(-1, "solve");
    save();
    if (argc > 1 && strcmp(argv[1], "exit") == 0)
        give_up();
    MPI_Finalize();
    return 0;
}
