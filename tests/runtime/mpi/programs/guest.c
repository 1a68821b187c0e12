/* A rank that forks, runs commands, has zones of its own, and ends with status 3. */
#include <mpi.h>
#include <rankwise.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void have_children(void)
{
    if (fork() == 0) {
        RANKWISE_ZONE("child");
        fclose(fopen("child.txt", "w"));
        exit(0);
    }
    wait(NULL);
    if (system("echo hello >shell.txt") != 0)
        abort();
}

int main(int argc, char **argv)
{
    RANKWISE_ZONE("whole");
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    have_children();
    rankwise_zone_begin(rank ? "odd" : "even");
    MPI_Barrier(MPI_COMM_WORLD);
    rankwise_zone_end();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return argc > 1 ? 3 : 0;
}
