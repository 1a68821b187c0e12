/* regions CASE: MPI_Pcontrol as IPM's and mpiP's users write it. Each place has its own number of
 * barriers. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void barriers(int count)
{
    while (count--)
        MPI_Barrier(MPI_COMM_WORLD);
}

static void nested(void)
{
    char made[16];
    barriers(1);
    for (int step = 0; step < 2; step++) {
        MPI_Pcontrol(1, "solve");
        barriers(2);
        snprintf(made, sizeof made, "level %d", step);
        MPI_Pcontrol(1, made);
        barriers(3);
        MPI_Pcontrol(-1, made);
        MPI_Pcontrol(0, "an event");
        barriers(3);
        MPI_Pcontrol(-1, "solve");
    }
    MPI_Pcontrol(-1, "never opened");
    MPI_Pcontrol(1, "outer");
    MPI_Pcontrol(1, "forgotten");
    barriers(5);
    MPI_Pcontrol(-1, "outer");
    barriers(6);
}

/* MPI_Pcontrol(LEVEL) with LEFTOVER still in the register that would hold a name. */
__attribute__((noinline)) void bare(int level, const char *leftover)
{
    __asm__ volatile("" : : "r"(leftover));
    MPI_Pcontrol(level);
}

static void leftovers(void)
{
    long page = sysconf(_SC_PAGESIZE);
    char *edge = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(edge, 'x', page);
    mprotect(edge + page, page, PROT_NONE);
    const char *junk[] = {NULL, (char *)1, "junk", "real", "\1\2", edge + page - 3, edge + page};

    MPI_Pcontrol(1, "real");
    for (int i = 0; i < 700; i++) {
        bare(0, junk[i % 7]);
        barriers(1);
        bare(1, junk[i % 7]);
        barriers(1);
    }
    bare(1, "real");
    barriers(1);
    MPI_Pcontrol(-1, "real");
    bare(1, "junk");
    barriers(2);
    bare(0, "junk");
    MPI_Sendrecv_replace(edge, 1, MPI_CHAR, 0, 0, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    bare(1, NULL);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    if (strcmp(argv[1], "nested") == 0)
        nested();
    else
        leftovers();
    return MPI_Finalize();
}
