/* An MPI program in which one rank does as it is told, while the others wait for it in a barrier.
 *   act DEED [RANK [NUMBER]]
 * Each rank makes the file ready.RANK, holding its pid, once MPI has started,
 * and signalled.RANK when it gets SIGUSR1. */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int rank, number;
static volatile sig_atomic_t signals_seen;
static volatile int counter;
static char signal_mark[32];

static void count_signal(int signal)
{
    (void)signal;
    signals_seen++;
    close(creat(signal_mark, 0666));
}

static void announce(void)
{
    char draft[32], name[32];
    snprintf(draft, sizeof draft, ".ready.%d", rank);
    snprintf(name, sizeof name, "ready.%d", rank);
    snprintf(signal_mark, sizeof signal_mark, "signalled.%d", rank);
    FILE *file = fopen(draft, "w");
    fprintf(file, "%d\n", getpid());
    fclose(file);
    rename(draft, name);
}

static void await_file(const char *name)
{
    while (access(name, F_OK) < 0)
        usleep(20000);
}

__attribute__((noinline)) static void store(volatile int *place, int value)
{
    volatile int doubled = 2 * value;
    *place = doubled; /* NOLINT: the planted crash */
}

__attribute__((noinline)) static double divide(double top, double bottom)
{
    volatile double quotient = top / bottom;
    return quotient;
}

__attribute__((noinline)) static void overrun(void)
{
    int *cells = malloc(4 * sizeof *cells);
    ((volatile int *)cells)[4 + number] = 1; /* the planted overrun */
    free(cells);
}

static void echo_input(void)
{
    char line[256];
    while (fgets(line, sizeof line, stdin))
        printf("read: %s", line);
}

static void act(const char *deed)
{
    if (strcmp(deed, "crash") == 0)
        store(NULL, 21);
    else if (strcmp(deed, "count") == 0)
        for (int step = 1; step <= 3; step++)
            store(&counter, step);
    else if (strcmp(deed, "divide") == 0)
        divide(1, number);
    else if (strcmp(deed, "overrun") == 0)
        overrun();
    else if (strcmp(deed, "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, number);
    else if (strcmp(deed, "exit") == 0)
        exit(number);
    else if (strcmp(deed, "vanish") == 0)
        raise(SIGKILL);
    else if (strcmp(deed, "echo") == 0)
        echo_input();
    else if (strcmp(deed, "dawdle") == 0)
        await_file("go");
}

int main(int argc, char **argv)
{
    signal(SIGUSR1, count_signal);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *deed = argc > 1 ? argv[1] : "";
    int actor = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    number = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 0;
    MPI_Barrier(MPI_COMM_WORLD);
    announce();

    if (rank == actor)
        act(deed);
    /* Asleep between tests, so that waiting ranks cost the machine nothing. */
    MPI_Request request;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    for (int done = 0; MPI_Test(&request, &done, MPI_STATUS_IGNORE), !done;)
        usleep(2000);

    printf("rank %d done after %d signals\n", rank, signals_seen);
    for (int i = 4; i < argc && rank == actor; i++)
        printf("argument <%s>\n", argv[i]);
    fflush(stdout);
    MPI_Finalize();
    return rank == actor && strcmp(deed, "return") == 0 ? number : 0;
}
