/* hungry WAY [STEPS [SLOW_FROM]]: use memory in one of several ways, mostly on rank 1. The steps
 * from SLOW_FROM on are slow, until there is a file called "hurry". */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

/* NOLINTBEGIN(clang-analyzer-*): the faults are planted */
static int rank;
static const char *way;
static char table[600 * MIB / 2];

static int is(const char *name)
{
    return strcmp(way, name) == 0;
}

/* Slowly enough for a loaded machine to see it happen. */
static void fill(char *block, size_t size)
{
    for (size_t at = 0; at < size; at += MIB, usleep(2000))
        memset(block + at, 1, MIB);
}

static void step(int number, int steps)
{
    char *scratch = memset(malloc(4 * MIB), 1, 4 * MIB); /* scratch */
    if (rank == 1 && (is("leak") || (is("cache") && number < steps / 4)))
        memset(malloc(MIB), 1, MIB); /* leak */
    for (int i = 0; rank == 1 && is("crumbs") && i < 8192; i++)
        memset(malloc(120), 1, 120); /* crumbs */
    free(scratch);
}

static void start(void)
{
    char *reserve = is("leak") ? NULL : malloc(100 * MIB); /* reserve */
    int cells = 50000;
    if (is("reserve"))
        reserve = mmap(NULL, 8192 * MIB, PROT_READ | PROT_WRITE, /* mapped reserve */
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (is("absurd") && rank == 1)
        *(char *)malloc((int)(1U * cells * cells) * sizeof(double)) = 1; /* absurd */
    if (is("probe") && !malloc(MIB << 30) && rank == 1)
        *(volatile char *)memset(malloc(32 * MIB), 1, 32 * MIB) = *(volatile char *)8; /* bug */
    if (is("more") || is("reserve"))
        fill(malloc(160 * MIB), 160 * MIB); /* grid */
    if (is("lopsided") && rank == 1)
        fill(malloc(400 * MIB), 400 * MIB); /* gathered */
    if (is("bystander") && rank == 1)
        fill(malloc(150 * MIB), 150 * MIB); /* hoard */
    MPI_Barrier(MPI_COMM_WORLD);
    if (is("bystander") && rank == 0) {
        FILE *score = fopen("/proc/self/oom_score_adj", "w");
        fputs("1000", score);
        fclose(score);
        fill(reserve, 100 * MIB);
    }
    if (is("static") && rank == 1)
        fill(table, sizeof table);
    int fd = is("shm") && rank == 1 ? open(getenv("SHM_FILE"), O_WRONLY | O_CREAT, 0600) : -1;
    for (int i = 0; fd >= 0 && i < 400 && write(fd, reserve, MIB) > 0; i++)
        usleep(2000);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    way = argv[1];
    start();
    for (int i = 0, steps = argc > 2 ? atoi(argv[2]) : 0; i < steps; i++) {
        step(i, steps);
        usleep(argc > 3 && i >= atoi(argv[3]) && access("hurry", F_OK) ? 45000 : 5000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
/* NOLINTEND(clang-analyzer-*) */
