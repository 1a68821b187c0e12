/* Built as a library: starts as HDF5 1.14 and Open MPI 5 do, by raising floating-point exceptions.
 */
#include <dlfcn.h>

int H5_init_library(void), H5open(void), H5Fcreate(void), PMPI_Init(int *argc, char ***argv);

static volatile long double zero;

int H5_init_library(void)
{
    return zero / zero > 0;
}

int H5open(void)
{
    return zero / zero > 0;
}

int H5Fcreate(void)
{
    return H5_init_library() + 1;
}

int PMPI_Init(int *argc, char ***argv)
{
    int (*next)(int *, char ***) = (int (*)(int *, char ***))dlsym(RTLD_NEXT, "PMPI_Init");
    return (zero / zero > 0) + next(argc, argv);
}
