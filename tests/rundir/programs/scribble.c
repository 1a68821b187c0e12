/* scribble head|table|nothing crash|finish: rank 1 writes over the start of one of Rankwise's
 * mappings, as a stray pointer would. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Of the writable parts of the shared file, the head comes first and the table of text last. */
static double *find_mapping(int first)
{
    char line[512];
    void *found = NULL;
    unsigned long best = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fgets(line, sizeof line, maps)) {
        const char *rights = strstr(line, " rw-s ");
        unsigned long offset = rights ? strtoul(rights + strlen(" rw-s "), NULL, 16) : 0;
        if (rights && strstr(line, "memfd:rankwise") && (!found || (offset < best) == first)) {
            sscanf(line, "%p", &found);
            best = offset;
        }
    }
    fclose(maps);
    return found;
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        double *array = find_mapping(strcmp(argv[1], "head") == 0);
        for (int i = 0; i < 12 && strcmp(argv[1], "nothing") != 0; i++)
            array[i] = 1.0 + i;
        if (strcmp(argv[2], "crash") == 0)
            *(volatile int *)NULL = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
