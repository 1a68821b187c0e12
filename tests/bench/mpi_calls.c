/* Nanoseconds for each of several cheap MPI calls on one rank, and for two clock reads. Each is the
 * best of many batches, since other work can only add to it. */
#include "common/sigsafe/clock.h"

#include <mpi.h>
#include <stdio.h>

enum { BATCHES = 400, CALLS = 2000 };

static double out[64], in[64];

static void send_to_nobody(int step)
{
    MPI_Send(out, 1, MPI_DOUBLE, MPI_PROC_NULL, step & 1, MPI_COMM_WORLD);
}

static void reduce(int step)
{
    (void)step;
    MPI_Allreduce(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

static void exchange(int step)
{
    MPI_Request requests[2];
    MPI_Irecv(in, 64, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, 1 + step % 64, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void read_clock_twice(int step)
{
    static volatile uint64_t ticks;
    uint64_t start = clock_ticks();
    ticks = clock_ticks() - start + step;
}

static double best_ns(void (*work)(int))
{
    int64_t best = INT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        int64_t start = clock_ns(CLOCK_MONOTONIC);
        for (int step = 0; step < CALLS; step++)
            work(step);
        int64_t took = clock_ns(CLOCK_MONOTONIC) - start;
        best = took < best ? took : best;
    }
    return (double)best / CALLS;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    double send = best_ns(send_to_nobody), sum = best_ns(reduce), swap = best_ns(exchange) / 3;
    printf("figures %.1f %.1f %.1f %.1f\n", send, sum, swap, best_ns(read_clock_twice));
    return MPI_Finalize();
}
