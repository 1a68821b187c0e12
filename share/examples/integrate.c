/* Integrates x^power by the trapezoid rule. It reads "power = NUMBER" from integrate.in, and the
 * points from mesh.txt. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static FILE *open_input(const char *name)
{
    FILE *file = fopen(name, "r");
    if (!file) {
        perror(name);
        exit(1);
    }
    return file;
}

static double sum_my_cells(FILE *mesh, double power, int rank, int ranks)
{
    double left = 0, right, sum = 0;
    for (int cell = 0; fscanf(mesh, "%lf", &right) == 1; cell++, left = right) {
        if (cell % ranks != rank)
            continue;
        sum += (right - left) * (pow(left, power) + pow(right, power)) / 2;
        if (!isfinite(sum)) {
            fprintf(stderr, "error: the integral is not finite in cell %d\n", cell);
            exit(1);
        }
    }
    return sum;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    double power, integral;
    if (fscanf(open_input("integrate.in"), "power = %lf", &power) != 1) {
        fprintf(stderr, "error: integrate.in does not give the power\n");
        exit(1);
    }
    double mine = sum_my_cells(open_input("mesh.txt"), power, rank, ranks);
    MPI_Reduce(&mine, &integral, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("integral = %.4f\n", integral);

    MPI_Finalize();
    return 0;
}
