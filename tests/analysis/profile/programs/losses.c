/* losses MODE STEPS MICROSECONDS: ranks that lose time in a known way. Work of a millisecond or
 * more sleeps, and less spins. Each rank prints its own measure of its time: "span S useful U". */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#pragma GCC optimize("no-optimize-sibling-calls")

#define WORLD MPI_COMM_WORLD
#define APART __attribute__((noinline))

enum { LARGE = 1 << 21 };

static int rank, ranks, steps;
static double unit_us, useful_s, value, *large;

/* A macro, so that the time is its user's own. */
#define SPEND(units)                                                                               \
    double start = MPI_Wtime(), us = (units)*unit_us;                                              \
    if (unit_us >= 1000)                                                                           \
        usleep((useconds_t)us);                                                                    \
    while (MPI_Wtime() - start < us * 1e-6)                                                        \
        continue;                                                                                  \
    useful_s += MPI_Wtime() - start

static APART void usual_work(double units)
{
    SPEND(units);
}

static APART void extra_work(double units)
{
    value = units; /* or the compiler would make one function of the two */
    SPEND(units);
}

static void sum(void)
{
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, WORLD); /* the sum */
}

/* The extra work is not what comes last before the wait. */
static void uneven(int step)
{
    (void)step;
    if (rank == ranks - 1)
        extra_work(1);
    usual_work(1);
    sum();
}

static void turns(int step)
{
    usual_work(step % ranks == rank ? 3 : 1);
    sum();
}

static void chain(int step)
{
    MPI_Status status;
    if (rank)
        MPI_Recv(&value, 1, MPI_DOUBLE, rank - 1, step % 5, WORLD, &status); /* the link */
    usual_work(1);
    if (rank < ranks - 1)
        MPI_Send(&value, 1, MPI_DOUBLE, rank + 1, step % 5, WORLD);
    MPI_Bcast(&value, 1, MPI_DOUBLE, ranks - 1, WORLD);
}

/* The same turns, with messages that finish in the other order than they were sent. */
static void halo(int step)
{
    MPI_Request requests[4];
    double in[2];
    usual_work(step % ranks == rank ? 3 : 1);
    for (int side = 0; side < 2; side++) {
        int peer = (rank + (side ? 1 : ranks - 1)) % ranks;
        MPI_Irecv(&in[side], 1, MPI_DOUBLE, peer, !side, WORLD, &requests[side]);
        MPI_Isend(&value, 1, MPI_DOUBLE, peer, side, WORLD, &requests[2 + side]);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void late_receiver(int step)
{
    (void)step;
    if (rank == 0) {
        extra_work(1);
        MPI_Recv(large, 8192, MPI_DOUBLE, 1, 0, WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 1)
        MPI_Send(large, 8192, MPI_DOUBLE, 0, 0, WORLD); /* the early send */
}

static void big(int step)
{
    (void)step;
    usual_work(1);
    MPI_Allreduce(MPI_IN_PLACE, large, LARGE, MPI_DOUBLE, MPI_MAX, WORLD);
}

static void slowing(int step)
{
    usual_work(1);
    extra_work(4.0 * step / steps);
    sum();
}

static void dispatch(int step)
{
    MPI_Status status;
    for (int served = 1; rank == 0 && served < ranks; served++) {
        MPI_Recv(&value, 1, MPI_DOUBLE, MPI_ANY_SOURCE, step, WORLD, &status);
        MPI_Send(&value, 1, MPI_DOUBLE, status.MPI_SOURCE, step, WORLD);
    }
    if (rank) {
        MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, 0, step, 0, step, WORLD, &status);
        usual_work(1);
    }
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*step)(int step);
    } modes[] = {{"uneven", uneven},   {"turns", turns},        {"chain", chain},
                 {"halo", halo},       {"late", late_receiver}, {"big", big},
                 {"slowing", slowing}, {"dispatch", dispatch}};
    large = calloc(LARGE, sizeof *large);
    usleep(100000); /* which is no part of the efficiency */
    MPI_Init(&argc, &argv);
    double start = MPI_Wtime();
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &ranks);
    steps = atoi(argv[2]);
    unit_us = atof(argv[3]);
    for (size_t i = 0; i < sizeof modes / sizeof *modes; i++)
        for (int step = 0; strcmp(argv[1], modes[i].name) == 0 && step < steps; step++)
            modes[i].step(step);
    double span_s = MPI_Wtime() - start;
    MPI_Finalize();
    printf("span %f useful %f\n", span_s, useful_s);
    return argc > 4;
}
