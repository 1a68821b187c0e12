/* More zones, regions and files than a screen shows. tests/data/varied_v1 is a run on 12 ranks. */
#include <mpi.h>
#include <rankwise.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char block[1 << 16], other[1 << 16];

static void write_file(const char *stem, int step, int rank)
{
    char path[64];
    snprintf(path, sizeof path, "%s%02d_%d.dat", stem, step, rank);
    FILE *file = fopen(path, "w+");
    if (!file || !fwrite(block, 100 << step, 1, file) || fseek(file, 0, SEEK_SET) ||
        !fread(other, 50, 1, file) || fclose(file))
        abort();
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int step = 0; step < 12; step++) {
        char name[32];
        snprintf(name, sizeof name, "phase %d", step);
        MPI_Pcontrol(1, name);
        rankwise_zone_begin(name);
        MPI_Sendrecv(block, 4 << step, MPI_BYTE, (rank + 1 + step % 2) % ranks, 0, other,
                     sizeof other, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Bcast(block, 1 << step, MPI_BYTE, 0, MPI_COMM_WORLD);
        MPI_Allreduce(block, other, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
        usleep(rank == 5 ? 20000 : 1000);
        MPI_Barrier(MPI_COMM_WORLD);
        rankwise_zone_end();
        MPI_Pcontrol(-1, name);
    }
    write_file("plot", 1, rank);
    if (rank < 2)
        write_file("check", 8, rank);
    MPI_Finalize();
    return 0;
}
