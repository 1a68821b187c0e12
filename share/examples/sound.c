/* Rank 1 has a negative pressure, so its speed of sound is NaN, and so is the time step of all. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>

static double speed_of_sound(double pressure, double density)
{
    double ratio = 1.4 * pressure / density;
    return sqrt(ratio);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    double speed = speed_of_sound(1 - 1.5 * rank, 1.25), sum;
    MPI_Reduce(&speed, &sum, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("time step = %g\n", fabs(1 / sum));

    MPI_Finalize();
    return 0;
}
