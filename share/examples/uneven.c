/* Rank 1 holds nearly all the particles, so the other ranks wait for it.
 * With the argument "balanced", every rank holds the same number. */
#include <mpi.h>
#include <string.h>

enum { PARTICLES = 4000000, STEPS = 20 };

static double push_particles(int count)
{
    double energy = 1;
    for (int i = 0; i < count; i++)
        energy += 1 / (energy + i);
    return energy;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    int count = rank == 1 ? PARTICLES : PARTICLES / 100;
    if (argc > 1 && strcmp(argv[1], "balanced") == 0)
        count = PARTICLES / ranks;
    for (int step = 0; step < STEPS; step++) {
        double mine = push_particles(count), total;
        MPI_Allreduce(&mine, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }

    MPI_Finalize();
    return 0;
}
