/* Another profiling library, of Darshan's kind. It prints what it has seen. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static int inits, barriers, opens;

int MPI_Init(int *argc, char ***argv)
{
    inits++;
    return PMPI_Init(argc, argv);
}

int MPI_Barrier(MPI_Comm comm)
{
    barriers++;
    return PMPI_Barrier(comm);
}

FILE *fopen(const char *path, const char *mode) // NOLINT(*parameter-name)
{
    opens += strcmp(path, "result.txt") == 0;
    return ((__typeof__(fopen) *)dlsym(RTLD_NEXT, "fopen"))(path, mode);
}

int MPI_Finalize(void)
{
    printf("the other tool saw %d %d %d\n", inits, barriers, opens);
    return PMPI_Finalize();
}
