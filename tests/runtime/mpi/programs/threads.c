/* threads N CALLS: N threads at once each make CALLS exchanges with their own rank. One more
 * request of each is left for the main thread to complete. */
#include <assert.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

enum { MOST = 144 };

static pthread_barrier_t together;
static MPI_Request left_over[MOST];
static int calls, last[MOST];

static void *work(void *request)
{
    int tag = (int)((MPI_Request *)request - left_over);
    MPI_Irecv(&last[tag], 1, MPI_INT, 0, MOST + tag, MPI_COMM_SELF, request);
    pthread_barrier_wait(&together);
    for (int i = 0; i < calls; i++) {
        MPI_Request requests[2];
        int got = -1;
        MPI_Irecv(&got, 1, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[0]);
        MPI_Isend(&i, 1, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        assert(got == i);
    }
    MPI_Send(&tag, 1, MPI_INT, 0, MOST + tag, MPI_COMM_SELF);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST];
    int level, count = (int)strtol(argv[1], NULL, 10);
    calls = (int)strtol(argv[2], NULL, 10);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    assert(level == MPI_THREAD_MULTIPLE);
    pthread_barrier_init(&together, NULL, count);
    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, work, &left_over[i]);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    MPI_Waitall(count, left_over, MPI_STATUSES_IGNORE);
    return MPI_Finalize();
}
