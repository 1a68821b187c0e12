/* Each kind of point-to-point call, round a ring. A comment marks a line that a test looks for. */
#include <assert.h>
#include <mpi.h>
#include <stdio.h>

static int rank, size, left, right;
static double out[1000], in[4][1000];

static void blocking(void)
{
    MPI_Request request;
    MPI_Status status;
    for (int step = 0; step < 10; step++) {
        MPI_Irecv(in[0], 1000, MPI_DOUBLE, left, step, MPI_COMM_WORLD, &request);
        MPI_Send(out, 100, MPI_DOUBLE, right, step, MPI_COMM_WORLD); /* ring send */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Sendrecv(out, 3, MPI_DOUBLE, right, 1, in[0], 1000, MPI_DOUBLE, left, 1, MPI_COMM_WORLD,
                 &status);
    assert(status.MPI_SOURCE == left && in[0][0] == left);
    MPI_Ssend(out, 100, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void wildcard(void)
{
    MPI_Request request;
    MPI_Isend(out, 5, MPI_DOUBLE, right, 7, MPI_COMM_WORLD, &request);
    MPI_Recv(in[0], 1000, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void post(MPI_Request requests[4], int count)
{
    for (int i = 0; i < 2; i++) {
        MPI_Irecv(in[i], 1000, MPI_DOUBLE, MPI_ANY_SOURCE, count, MPI_COMM_WORLD, &requests[i]);
        MPI_Issend(out, count, MPI_DOUBLE, right, count, MPI_COMM_WORLD, &requests[2 + i]);
    }
}

/* Each way to complete requests gets two messages of a size of its own. */
static void completions(void)
{
    MPI_Request requests[4];
    int flag = 0, index, count, indices[4];
    post(requests, 11);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    post(requests, 12);
    for (int left_to_do = 4; left_to_do; left_to_do--)
        MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);
    post(requests, 13);
    for (int left_to_do = 4; left_to_do; left_to_do -= count)
        MPI_Waitsome(4, requests, &count, indices, MPI_STATUSES_IGNORE);
    post(requests, 14);
    while (!flag)
        MPI_Testall(4, requests, &flag, MPI_STATUSES_IGNORE);
    post(requests, 15);
    for (int left_to_do = 4; left_to_do; left_to_do -= flag)
        MPI_Testany(4, requests, &index, &flag, MPI_STATUS_IGNORE);
    post(requests, 16);
    for (int left_to_do = 4; left_to_do; left_to_do -= count)
        MPI_Testsome(4, requests, &count, indices, MPI_STATUSES_IGNORE);
    post(requests, 17);
    for (int i = 0; i < 4; i += flag)
        MPI_Test(&requests[i], &flag, MPI_STATUS_IGNORE);
}

static void persistent(void)
{
    MPI_Request requests[2];
    MPI_Recv_init(in[0], 1000, MPI_DOUBLE, left, 20, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(out, 20, MPI_DOUBLE, right, 20, MPI_COMM_WORLD, &requests[1]);
    for (int step = 0; step < 3; step++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* The second datatype is likely to get the handle of the first. */
static void matched_with_derived_types(void)
{
    for (int length = 2; length <= 3; length++) {
        MPI_Datatype type;
        MPI_Request request;
        MPI_Message message;
        MPI_Type_contiguous(length, MPI_DOUBLE, &type);
        MPI_Type_commit(&type);
        MPI_Isend(out, 10, type, right, 30, MPI_COMM_WORLD, &request);
        MPI_Mprobe(MPI_ANY_SOURCE, 30, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(in[0], 1000, MPI_DOUBLE, &message, MPI_STATUS_IGNORE);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Type_free(&type);
    }
}

static void cancelled(void)
{
    MPI_Request request;
    MPI_Irecv(in[0], 1000, MPI_DOUBLE, left, 99, MPI_COMM_WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    out[0] = rank;
    blocking();
    wildcard();
    completions();
    persistent();
    matched_with_derived_types();
    cancelled();
    if (rank == 0)
        puts("done");
    return MPI_Finalize();
}
