/* An hour's work that can be done in parts. On SIGUSR1 it saves its state and exits with status
 * 75, and when it starts again it goes on from that state.  Usage: resume STATE-FILE */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { STEPS = 36000, RUN_ME_AGAIN = 75 };

static volatile sig_atomic_t warned;

static void note_warning(int signal_number)
{
    warned = signal_number;
}

static int load_step(const char *path)
{
    int step = 0;
    FILE *file = fopen(path, "r");
    if (file) {
        if (fscanf(file, "%d", &step) == 1)
            printf("going on from step %d\n", step);
        fclose(file);
    }
    return step;
}

static void save_step(const char *path, int step)
{
    FILE *file = fopen(path, "w");
    if (!file || fprintf(file, "%d\n", step) < 0 || fclose(file) != 0) {
        perror(path);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    printf("saved step %d\n", step);
}

int main(int argc, char **argv)
{
    const char *state = argc > 1 ? argv[1] : "state.txt";
    int rank, step = 0, stop = 0;
    signal(SIGUSR1, note_warning);
    setlinebuf(stdout);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    if (rank == 0) {
        step = load_step(state);
        printf("%d steps to do\n", STEPS - step);
    }
    MPI_Bcast(&step, 1, MPI_INT, 0, MPI_COMM_WORLD);
    for (; step < STEPS && !stop; step++) {
        usleep(100000); /* stands for the work */
        /* The signal reaches the ranks at different times, so they agree on when to stop. */
        int mine = warned;
        MPI_Allreduce(&mine, &stop, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
    if (stop && rank == 0)
        save_step(state, step);

    MPI_Finalize();
    return stop ? RUN_ME_AGAIN : 0;
}
