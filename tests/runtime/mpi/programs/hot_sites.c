/* A few lines that call MPI again and again, for two ranks, while what their arguments mean
 * changes. With an argument, one MPI_Isend of many has a tag that slow_tool.c holds up. */
#include <mpi.h>
#include <stddef.h>

enum { STEPS = 100, SLOW_TAG = 99 };

static char out[4096], in[4096];

/* To the other member of COMM, or to itself. */
static void exchange(MPI_Comm comm, MPI_Datatype type, int source)
{
    int rank, size;
    MPI_Request requests[2];
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    for (int step = 0; step < STEPS; step++) {
        int peer = size - 1 - rank, count = step % 2 ? 1 : 10;
        MPI_Irecv(in, 10, type, source < 0 ? MPI_ANY_SOURCE : peer, MPI_ANY_TAG, comm, requests);
        MPI_Isend(out, count, type, peer, step, comm, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Issend(out, count, type, peer, step, comm, requests);
        MPI_Recv(in, 10, type, peer, step, comm, MPI_STATUS_IGNORE);
        MPI_Wait(requests, MPI_STATUS_IGNORE);
        MPI_Send(out, count, type, MPI_PROC_NULL, 0, comm);
        MPI_Allreduce(MPI_IN_PLACE, in, count, MPI_INT, step < 50 ? MPI_SUM : MPI_MAX, comm);
    }
}

/* MPI gives each new handle the value of the one just freed. */
static void change_meanings(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int length = 1; length <= 2; length++) {
        MPI_Datatype type;
        MPI_Type_contiguous(length, MPI_INT, &type);
        MPI_Type_commit(&type);
        exchange(MPI_COMM_WORLD, type, 0);
        MPI_Type_free(&type);
    }
    for (int apart = 0; apart <= 1; apart++) {
        MPI_Comm comm;
        MPI_Comm_split(MPI_COMM_WORLD, apart * rank, -rank, &comm);
        exchange(comm, MPI_INT, -1);
        MPI_Comm_free(&comm);
    }
    exchange(MPI_COMM_WORLD, MPI_INT, 0);
    MPI_Pcontrol(1, "inner");
    exchange(MPI_COMM_WORLD, MPI_INT, 0);
    MPI_Pcontrol(-1, "inner");
    exchange(MPI_COMM_WORLD, MPI_INT, 0);
    MPI_Pcontrol(0, NULL);
    exchange(MPI_COMM_WORLD, MPI_INT, 0);
}

static void send_slowly_once(void)
{
    MPI_Request request;
    for (int step = 0; step < 300000; step++) {
        MPI_Isend(out, 1, MPI_INT, MPI_PROC_NULL, step == 250000 ? SLOW_TAG : 0, MPI_COMM_WORLD,
                  &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (argc > 1)
        send_slowly_once();
    else
        change_meanings();
    return MPI_Finalize();
}
