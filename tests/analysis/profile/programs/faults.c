/* faults NAME: an MPI program with one planted performance fault, or with none. */
#include <fcntl.h>
#include <mpi.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int rank, ranks;
static char block[1 << 20];

/* By the thread's own clock, so that a busy machine does not shorten the work. */
static __attribute__((noinline)) void compute(double seconds)
{
    struct timespec start, now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    do {
        for (volatile int i = 0; i < 20000; i++)
            continue;
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    } while ((double)(now.tv_sec - start.tv_sec) + (double)(now.tv_nsec - start.tv_nsec) / 1e9 <
             seconds);
}

static void steps(double seconds)
{
    for (int step = 0; step < 4; step++) {
        compute(seconds / 4);
        MPI_Barrier(MPI_COMM_WORLD); /* the barrier */
    }
}

/* Asleep, since a rank that had to wait for a core would have an excuse. */
static void turns(void)
{
    for (int step = 0; step < 4; step++) {
        usleep(step % ranks == rank ? 500000 : 0);
        MPI_Barrier(MPI_COMM_WORLD); /* the turns */
    }
}

static bool is_on(const char *node)
{
    char host[64] = "";
    return gethostname(host, sizeof host - 1) == 0 && strcmp(host, node) == 0;
}

static void flood(void)
{
    for (int i = 0; i < 100000; i++)
        if (rank == 0)
            MPI_Send(block, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD); /* the flood */
        else if (rank == 1)
            MPI_Recv(block, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void write_file(const char *path, size_t size, int times)
{
    int fd = open(path, O_WRONLY | O_CREAT, 0666);
    for (int i = 0; i < times; i++)
        if (pwrite(fd, block, size, (off_t)size * (i % 16)) < 0)
            abort();
    close(fd);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *fault = argc > 1 ? argv[1] : "";
    if (strcmp(fault, "even") == 0)
        steps(0.3);
    if (strcmp(fault, "imbalance") == 0)
        steps(rank == 1 ? 0.6 : 0.02);
    if (strcmp(fault, "turns") == 0)
        turns();
    if (strcmp(fault, "node") == 0)
        steps(is_on("n2") ? 0.4 : 0.02);
    if (strcmp(fault, "messages") == 0)
        flood();
    if (strcmp(fault, "writes") == 0)
        write_file("tiny.dat", 8, 100000);
    if (strcmp(fault, "serial") == 0 && rank == 0)
        write_file("all.dat", sizeof block, 1000);
    MPI_Finalize();
    return 0;
}
