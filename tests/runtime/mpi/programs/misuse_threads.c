/* Two ranks whose threads all communicate at once, each on a communicator of its own. With the
 * argument "wrong", one thread makes a mistake of each kind, at the lines marked @NAME. */
#include <math.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <string.h>

// clang-format off
enum { THREADS = 3, STEPS = 40 };

static int rank;
static bool is_wrong;
static MPI_Comm comms[THREADS];
/* Made by one thread, and completed by another. */
static MPI_Request handed_over[THREADS];
static int greetings[THREADS];

static void make_mistakes(MPI_Comm comm)
{
    static int ints[4];
    static float real;
    MPI_Request request;
    if (rank == 0) {
        MPI_Isend(ints, 1, MPI_INT, 1, 1, comm, &request); /* @changed */
        ints[0]++;
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Send(ints, 1, MPI_INT, 1, 77, comm); /* @unreceived */
    } else {
        MPI_Recv(ints, 1, MPI_INT, 0, 1, comm, MPI_STATUS_IGNORE);
        MPI_Send(ints, 1, MPI_INT, 0, 2, comm);
    }
    if (rank == 0)
        MPI_Recv(&real, 1, MPI_FLOAT, 1, 2, comm, MPI_STATUS_IGNORE); /* @type */
    if (rank == 1)
        MPI_Isend(ints, 1, MPI_INT, MPI_PROC_NULL, 0, comm, &request); /* @unwaited */
}

static void *work(void *argument)
{
    int self = (int)((MPI_Comm *)argument - comms), out, in;
    bool errs = is_wrong && self == 1;
    MPI_Request requests[2];
    MPI_Send(&rank, 1, MPI_INT, !rank, 9, comms[self]);
    MPI_Wait(&handed_over[self], MPI_STATUS_IGNORE);
    for (int step = 0; step < STEPS; step++) {
        double real = errs && rank == 0 && step == 35 ? NAN : 1;
        out = in = step;
        MPI_Irecv(&in, 1, MPI_INT, !rank, 0, comms[self], &requests[0]);
        MPI_Isend(&out, 1, MPI_INT, !rank, 0, comms[self], &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        MPI_Op op = errs && rank == 1 && step == 30 ? MPI_MAX : MPI_SUM;
        MPI_Allreduce(MPI_IN_PLACE, &real, 1, MPI_DOUBLE, op, comms[self]); /* @reduction */
    }
    if (errs)
        make_mistakes(comms[self]);
    return NULL;
}

int main(int argc, char **argv)
{
    int level;
    pthread_t threads[THREADS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    is_wrong = strcmp(argv[1], "wrong") == 0;
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm_dup(MPI_COMM_WORLD, &comms[i]);
        MPI_Irecv(&greetings[i], 1, MPI_INT, !rank, 9, comms[i], &handed_over[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, &comms[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < THREADS; i++)
        MPI_Comm_free(&comms[i]);
    return MPI_Finalize();
}
