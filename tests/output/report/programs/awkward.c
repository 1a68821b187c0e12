/* awkward [crash | hang]: two ranks with names that are markup, and known amounts of work. */
#include <mpi.h>
#include <rankwise.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static void spin(double seconds)
{
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;)
        continue;
}

static void work(void)
{
    for (int i = 0; i < 9; i++) {
        RANKWISE_ZONE("<img src=x onerror='window.pwned=1'>");
        spin(0.01);
    }
    for (int i = 0; i < 1000; i++) {
        RANKWISE_ZONE("</script>&amp;\xff");
    }
}

int main(int argc, char **argv)
{
    static char message[3 << 10];
    const char *fault = argc > 1 ? argv[1] : "";
    int rank, answer = 42, *volatile nowhere = NULL;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    puts("</pre><script>window.pwned=1</script>");
    fflush(stdout);
    work();
    if (rank == 1 && strcmp(fault, "crash") == 0)
        *nowhere = answer; /* <b>the fault</b> NOLINT(clang-analyzer-core.NullDereference) */
    if (rank == 0 && strcmp(fault, "hang") != 0)
        MPI_Send(message, sizeof message, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    else
        MPI_Recv(message, sizeof message, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
