/* damage WAY: misuse a block. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(clang-analyzer-*): the faults are planted */
static const char *way;

static int is(const char *name)
{
    return strcmp(way, name) == 0;
}

static int count_mappings(void)
{
    int count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int c; (c = getc(maps)) != EOF;)
        count += c == '\n';
    fclose(maps);
    return count;
}

int main(int argc, char **argv)
{
    static double sent[40000];
    MPI_Init(&argc, &argv);
    way = argv[1];
    int count = argc > 2 ? atoi(argv[2]) : 1000;
    for (int i = 0; is("crowd") && i < 200000; i++)
        *(char *)malloc(i % 2 ? 24 : 4096) = 1;
    if (is("crowd"))
        printf("%d\n", count_mappings());
    double *values = malloc(count * sizeof *values); /* allocates */
    char *next = malloc(2000);
    if (is("receive")) {
        MPI_Request request;
        MPI_Status status;
        MPI_Comm self = MPI_COMM_SELF;
        memset(sent, 0x7f, sizeof sent);
        MPI_Isend(sent, count + 200, MPI_DOUBLE, 0, 0, MPI_COMM_SELF, &request);
        MPI_Recv(values, count + 200, MPI_DOUBLE, 0, 0, self, &status); /* receives */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < count + (is("overrun") || is("kept")); i++)
        values[i] = i; /* writes */
    free(next);
    if (!is("kept"))
        free(values); /* frees */
    if (is("stale"))
        printf("%f\n", values[3]); /* reads */
    if (is("twice"))
        free(values); /* again */
    MPI_Finalize();
    return 0;
}
/* NOLINTEND(clang-analyzer-*) */
