/* waiting CASE: rank 0 of two ends in the middle of something, so that its records show it.
 * Its communicator has the ranks the other way round. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

static MPI_Comm reversed;
static MPI_Request requests[3], forgotten;
static int data[4];

static int end_in_query(void *state, MPI_Status *status)
{
    (void)state, (void)status;
    _exit(0);
}

static int ignore_free(void *state)
{
    return (void)state, MPI_SUCCESS;
}

static int ignore_cancel(void *state, int complete)
{
    return (void)state, (void)complete, MPI_SUCCESS;
}

static void end_in_sum(void *in, void *out, int *count, MPI_Datatype *type)
{
    (void)in, (void)out, (void)count, (void)type;
    _exit(0);
}

static void post(void)
{
    for (int tag = 1; tag <= 10; tag++)
        MPI_Send(data, 1, MPI_INT, 0, tag, reversed); /* eager */
    MPI_Irecv(&data[1], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &requests[0]);
    MPI_Issend(data, 1, MPI_INT, 0, 77, reversed, &requests[1]); /* pending send */
    MPI_Irecv(&data[2], 1, MPI_INT, 0, 5, reversed, &forgotten);
}

static void end_in_wait(void)
{
    int index;
    post();
    MPI_Grequest_start(end_in_query, ignore_free, ignore_cancel, NULL, &requests[2]);
    MPI_Grequest_complete(requests[2]);
    MPI_Waitany(3, requests, &index, MPI_STATUS_IGNORE); /* the wait */
}

static void end_in_polling(void)
{
    int done;
    post();
    requests[2] = MPI_REQUEST_NULL;
    for (int i = 0; i < 30; i++)
        MPI_Test(&requests[i % 3], &done, MPI_STATUS_IGNORE);
    MPI_Iprobe(0, 8, reversed, &done, MPI_STATUS_IGNORE); /* the probe */
    _exit(0);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Op sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Barrier(reversed);
    MPI_Op_create(end_in_sum, 1, &sum);
    if (strcmp(argv[1], "collective") == 0)
        MPI_Reduce(data, data + 1, 1, MPI_INT, sum, 1, reversed); /* the collective */
    else if (rank == 0 && strcmp(argv[1], "wait") == 0)
        end_in_wait();
    else if (rank == 0)
        end_in_polling();
    MPI_Recv(data, 1, MPI_INT, MPI_ANY_SOURCE, 1000, reversed, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
