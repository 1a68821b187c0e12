/* More kinds of call, pending requests and communicators than the tables hold. */
#include <mpi.h>
#include <rankwise.h>
#include <stdio.h>

enum { ZONES = 2500, PENDING = 40000, COMMUNICATORS = 4200 };

static char data[PENDING];
static MPI_Request requests[PENDING];

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int zone = 0; zone < ZONES; zone++) {
        char name[16];
        snprintf(name, sizeof name, "%d", zone);
        rankwise_zone_begin(name);
        for (int size = 1; size < 4096; size *= 2)
            MPI_Bcast(data, size, MPI_CHAR, 0, MPI_COMM_WORLD);
        rankwise_zone_end();
    }
    for (int i = 0; i < PENDING; i++)
        MPI_Irecv(&data[i], 1, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &requests[i]);
    for (int i = 0; i < PENDING; i++)
        MPI_Send("x", 1, MPI_CHAR, 0, 0, MPI_COMM_WORLD);
    MPI_Waitall(PENDING, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < COMMUNICATORS; i++)
        MPI_Comm_dup(MPI_COMM_SELF, &(MPI_Comm){MPI_COMM_NULL});
    return MPI_Finalize();
}
