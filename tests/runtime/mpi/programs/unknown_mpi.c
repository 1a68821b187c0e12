/* With -DLIBRARY, an MPI whose ABI is its own. Without, a program for it. */
#include <stdio.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Barrier(long comm);
int PMPI_Comm_rank(long comm, int *rank);

#ifdef LIBRARY
int MPI_Init(int *argc, char ***argv)
{
    return argc || argv;
}

int MPI_Barrier(long comm)
{
    return printf("%lx\n", comm) < 0;
}

int PMPI_Comm_rank(long comm, int *rank)
{
    return *rank = !comm;
}
#else
int main(void)
{
    return MPI_Init(NULL, NULL) || MPI_Barrier(0x123456789abc);
}
#endif
