/* Jobs that look stuck for a while: two that are, and healthy look-alikes.
 *   stall KIND SECONDS */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int rank;
static double end;

static double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int time_is_left(void)
{
    usleep(10000);
    return seconds_on(CLOCK_MONOTONIC) < end;
}

static void deadlock(void)
{
    int value;
    MPI_Recv(&value, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Rank 0 waits all the while, and so do any beyond rank 2. */
static void workers_talk(void)
{
    for (int more = rank == 1 || rank == 2; more;) {
        if (rank == 1) {
            more = time_is_left();
            MPI_Ssend(&more, 1, MPI_INT, 2, 0, MPI_COMM_WORLD);
        } else {
            usleep(10000);
            MPI_Recv(&more, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
}

static void compute_and_probe(void)
{
    while (time_is_left()) {
        double until = seconds_on(CLOCK_THREAD_CPUTIME_ID) + 0.001;
        while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < until)
            continue;
        int found;
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    }
}

static void write_slowly(void)
{
    FILE *file = fopen("results", "w");
    while (time_is_left())
        fputs("a line\n", file);
    fclose(file);
}

static void *listen_to_self(void *unused)
{
    MPI_Recv(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return unused;
}

static void compute_beside_listener(void)
{
    pthread_t listener;
    pthread_create(&listener, NULL, listen_to_self, NULL);
    while (seconds_on(CLOCK_MONOTONIC) < end)
        continue;
    MPI_Send(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD);
    pthread_join(listener, NULL);
}

int main(int argc, char **argv)
{
    const char *kind = argv[1];
    int level = strcmp(kind, "listener") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    end = seconds_on(CLOCK_MONOTONIC) + strtod(argv[2], NULL);

    if (strcmp(kind, "deadlock") == 0)
        deadlock();
    else if (strcmp(kind, "workers") == 0)
        workers_talk();
    else if (strcmp(kind, "probing") == 0)
        compute_and_probe();
    else if (strcmp(kind, "listener") == 0)
        compute_beside_listener();
    else if (strcmp(kind, "writer") == 0 && rank == 1)
        write_slowly();
    else if (strcmp(kind, "compute") == 0 || (strcmp(kind, "straggler") == 0 && rank == 1))
        while (time_is_left())
            continue;

    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        usleep(5000);
    MPI_Finalize();
    return 0;
}
