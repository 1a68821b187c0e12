/* awkward [crash | hang]: two ranks with names that are markup, long or not ASCII, and known
 * amounts of work. */
#include <mpi.h>
#include <rankwise.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* As long as the names that C++ templates have. */
#define JOIN(a, b, c) a##b##c
#define REPEATED(part) JOIN(part, part, part)
#define LONG_NAME                                                                                  \
    REPEATED(échange_des_cellules_fantômes_entre_les_sous_domaines_voisins_du_maillage_)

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

static void LONG_NAME(int rank, const char *fault)
{
    static char message[3 << 10];
    int answer = 42, *volatile nowhere = NULL;
    work();
    if (rank == 1 && strcmp(fault, "crash") == 0)
        *nowhere = answer; /* <b>the fault</b> NOLINT(clang-analyzer-core.NullDereference) */
    if (rank == 1)
        MPI_Recv(message, sizeof message, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (strcmp(fault, "hang") == 0)
        MPI_Recv(message, sizeof message, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(message, sizeof message, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; rank == 1 && step < 30; step++)
        printf("step %d took 5 µs \xff at 20 °C\n", step);
    puts("</pre><script>window.pwned=1</script>");
    fflush(stdout);
    LONG_NAME(rank, argc > 1 ? argv[1] : "");
    MPI_Finalize();
    return 0;
}
