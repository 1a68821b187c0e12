/* Collectives on three ranks, with junk wherever the standard says that an argument is ignored. */
#include <assert.h>
#include <mpi.h>
#include <stdio.h>

#define WORLD MPI_COMM_WORLD
#define NO_TYPE MPI_DATATYPE_NULL

enum { ROOT = 1, JUNK = 1 << 30 };

static int rank, out[64], in[64];
static const int counts[] = {1, 2, 3}, places[] = {0, 1, 3};

static void rooted(void)
{
    MPI_Bcast(out, 5, MPI_INT, ROOT, WORLD);
    if (rank == ROOT) {
        MPI_Reduce(MPI_IN_PLACE, in, 4, MPI_INT, MPI_SUM, ROOT, WORLD);
        MPI_Gather(MPI_IN_PLACE, JUNK, NO_TYPE, in, 2, MPI_INT, ROOT, WORLD);
        MPI_Gatherv(MPI_IN_PLACE, JUNK, NO_TYPE, in, counts, places, MPI_INT, ROOT, WORLD);
        MPI_Scatter(out, 2, MPI_INT, MPI_IN_PLACE, JUNK, NO_TYPE, ROOT, WORLD);
        MPI_Scatterv(out, counts, places, MPI_INT, MPI_IN_PLACE, JUNK, NO_TYPE, ROOT, WORLD);
    } else {
        MPI_Reduce(out, NULL, 4, MPI_INT, MPI_SUM, ROOT, WORLD);
        MPI_Gather(out, 2, MPI_INT, NULL, JUNK, NO_TYPE, ROOT, WORLD);
        MPI_Gatherv(out, counts[rank], MPI_INT, NULL, NULL, NULL, NO_TYPE, ROOT, WORLD);
        MPI_Scatter(NULL, JUNK, NO_TYPE, in, 2, MPI_INT, ROOT, WORLD);
        MPI_Scatterv(NULL, NULL, NULL, NO_TYPE, in, counts[rank], MPI_INT, ROOT, WORLD);
    }
}

static void in_place(void)
{
    const int ones[] = {1, 1, 1}, steps[] = {0, 1, 2}, bytes[] = {0, 4, 8};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
    int sum = rank + 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    assert(sum == 6);
    MPI_Allgather(MPI_IN_PLACE, JUNK, NO_TYPE, in, 2, MPI_INT, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, JUNK, NO_TYPE, in, counts, places, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, JUNK, NO_TYPE, in, 2, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, NO_TYPE, in, ones, steps, MPI_INT, WORLD);
    MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, NULL, in, ones, bytes, types, WORLD);
    MPI_Reduce_scatter(MPI_IN_PLACE, in, counts, MPI_INT, MPI_SUM, WORLD);
}

static void without_blocking(void)
{
    MPI_Request requests[2];
    MPI_Ibcast(out, 6, MPI_INT, ROOT, WORLD, &requests[0]);
    MPI_Iallreduce(MPI_IN_PLACE, in, 7, MPI_INT, MPI_SUM, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void among_neighbours(void)
{
    MPI_Comm ring;
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){1}, 0, &ring);
    MPI_Neighbor_alltoall(out, 4, MPI_INT, in, 4, MPI_INT, ring);
    MPI_Comm_free(&ring);
}

/* Ranks 0 and 1 face rank 2, and rank 0 is the root. */
static void between_groups(void)
{
    MPI_Comm half, both;
    MPI_Request request;
    MPI_Comm_split(WORLD, rank / 2, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank < 2 ? 2 : 0, 0, &both);
    if (rank == 0)
        MPI_Igather(NULL, JUNK, NO_TYPE, in, 9, MPI_INT, MPI_ROOT, both, &request);
    else if (rank == 1)
        MPI_Igather(NULL, JUNK, NO_TYPE, NULL, JUNK, NO_TYPE, MPI_PROC_NULL, both, &request);
    else
        MPI_Igather(out, 9, MPI_INT, NULL, JUNK, NO_TYPE, 0, both, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void new_in_mpi_4(void)
{
#if MPI_VERSION >= 4
    MPI_Request request;
    MPI_Scan_c(out, in, 8, MPI_INT, MPI_SUM, WORLD);
    MPI_Iallgatherv_c(out, rank + 1, MPI_INT, in, (MPI_Count[]){1, 2, 3}, (MPI_Aint[]){0, 1, 3},
                      MPI_INT, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce_init(out, in, 10, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (int step = 0; step < 2; step++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
    if (rank == 0)
        puts("MPI 4");
#endif
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    rooted();
    in_place();
    without_blocking();
    among_neighbours();
    between_groups();
    new_in_mpi_4();
    return MPI_Finalize();
}
