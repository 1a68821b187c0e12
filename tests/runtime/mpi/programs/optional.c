/* Prints which calls of MPI 4 exist, as a program that runs on several releases finds out. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

extern void large_send(void) __asm__("MPI_Send_c") __attribute__((weak));
extern void old_send(void) __asm__("MPI_Ssend") __attribute__((weak));

int main(void)
{
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("%d %d %d\n", !!old_send, !!large_send, !!dlsym(RTLD_DEFAULT, "PMPI_Isendrecv"));
    return MPI_Finalize();
}
