/* Stands in for an MPI whose MPI_Isend takes 0.3 s of CPU time when its tag is 99. */
#include <mpi.h>
#include <time.h>

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    for (clock_t end = tag == 99 ? clock() + 3 * CLOCKS_PER_SEC / 10 : 0; end && clock() < end;)
        continue;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}
