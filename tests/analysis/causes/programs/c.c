/* The faults of ../cases.txt, for three ranks. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int rank, ranks;

static void print_usage(void)
{
    fprintf(stderr, "Usage: relax GRID STEPS\n"); /* FAULT usage */
    fprintf(stderr, "  GRID   cells along one side\n");
    fprintf(stderr, "  STEPS  how many sweeps to make\n");
}

static int usage(void)
{
    if (rank == 0)
        print_usage();
    MPI_Finalize();
    return EXIT_FAILURE;
}

static void require(int holds, const char *what)
{
    if (holds)
        return;
    perror(what);
    MPI_Finalize();
    exit(1);
}

static int state_file(void)
{
    int seed = 0;
    if (rank == 0)
        require(fopen("rng.state", "r") != NULL, "Loading rng.state"); /* FAULT state_file */
    return MPI_Bcast(&seed, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

static int displacements(void)
{
    size_t patch_bytes = (size_t)1100 << 20;
    int counts[3] = {8, 8, 8}, starts[3];
    char mine[8] = "", *all = malloc(3 * patch_bytes);
    for (int i = 0; i < ranks; i++)
        starts[i] = (int)(i * patch_bytes);
    MPI_Comm comm = MPI_COMM_WORLD;
    MPI_Datatype type = MPI_CHAR;
    MPI_Gatherv(mine, 8, type, all, counts, starts, type, 0, comm); /* FAULT displacements */
    free(all);
    return 0;
}

static int left_out(void)
{
    MPI_Comm writers;
    MPI_Comm_split(MPI_COMM_WORLD, rank < 2 ? 0 : MPI_UNDEFINED, rank, &writers);
    MPI_Barrier(writers); /* FAULT left_out */
    return 0;
}

static int check_cells(void)
{
    for (int cell = 0; cell < 40; cell++)
        if (rank == 1 && cell == 17) {
            printf("cell %d has a negative volume\n", cell); /* FAULT error_code */
            return -1;
        }
    return 0;
}

static int error_code(void)
{
    printf("checking the mesh\n");
    if (check_cells() < 0)
        MPI_Abort(MPI_COMM_WORLD, 2);
    return 0;
}

static int root_speaks(void)
{
    if (10 % ranks) {
        if (rank == 0)
            printf("a grid of 10 cannot be split among %d ranks\n", ranks);
        MPI_Abort(MPI_COMM_WORLD, 1); /* FAULT root_speaks */
    }
    return 0;
}

static int null_buffer(void)
{
    double *table = rank == 1 ? NULL : calloc(64, sizeof *table);
    MPI_Bcast(table, 64, MPI_DOUBLE, 0, MPI_COMM_WORLD); /* FAULT null_buffer */
    free(table);
    return 0;
}

static int unchecked_open(void)
{
    double weight = 0;
    FILE *file = fopen(rank == 1 ? "weights.bin" : "/dev/zero", "r");
    if (!file)
        perror("weights.bin");
    size_t got = fread(&weight, sizeof weight, 1, file); /* FAULT unchecked_open */
    return got != 1;
}

static void complain(const char *text)
{
    printf("\n ************************\n * %s\n", text);
    printf(" ************************\n");
    fflush(stdout);
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static int boxed(void)
{
    for (int step = 0; step < 500; step++)
        printf("step %d\n", step);
    if (rank == 1)
        complain("atom 4 has left the cell"); /* FAULT boxed */
    return 0;
}

static int early_return(void)
{
    int one = 1, sum;
    if (rank > 0) {
        fprintf(stderr, "error: cannot open part.%d\n", rank); /* FAULT early_return */
        return 0;
    }
    return MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

#define FAULTS(X)                                                                                  \
    X(usage)                                                                                       \
    X(state_file)                                                                                  \
    X(displacements)                                                                               \
    X(left_out)                                                                                    \
    X(error_code) X(root_speaks) X(null_buffer) X(unchecked_open) X(boxed) X(early_return)

int main(int argc, char **argv)
{
    int status = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
#define RUN(name)                                                                                  \
    if (strcmp(argv[1], #name) == 0)                                                               \
        status = name();
    FAULTS(RUN)
    if (status)
        return status;
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
