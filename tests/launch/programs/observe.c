/* An MPI program that writes down all it can see of how it was started.
 *   observe STATUS [wait] [ARG]...
 * Each rank writes state.RANK, and a line in signals.RANK for each signal. Rank 0 prints every
 * byte value and its input, and exits with STATUS. With `wait` the ranks first wait for the file
 * `go`, and after SIGTERM they take a while to end, as a program that checkpoints does. */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

extern char **environ;
static int signal_log;
static volatile sig_atomic_t terminated;

static void note_signal(int signal)
{
    const char *line = signal == SIGUSR1 ? "USR1\n" : signal == SIGUSR2 ? "USR2\n" : "TERM\n";
    terminated |= signal == SIGTERM;
    if (write(signal_log, line, strlen(line)) < 0)
        _exit(EXIT_FAILURE);
}

static void describe_process(FILE *out, char **argv)
{
    for (char **word = argv + 1; *word; word++)
        fprintf(out, "argument <%s>\n", *word);
    for (char **entry = environ; *entry; entry++)
        fprintf(out, "variable %.*s\n", (int)strcspn(*entry, "\n"), *entry);
    struct rlimit limit;
    for (int resource = 0; getrlimit(resource, &limit) == 0; resource++)
        fprintf(out, "limit %d: %ld %ld\n", resource, (long)limit.rlim_cur, (long)limit.rlim_max);
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        fprintf(out, "signal %d: blocked %d, ignored %d\n", number, sigismember(&blocked, number),
                action.sa_handler == SIG_IGN);
    }
    struct stat info;
    for (int fd = 0; fd <= STDERR_FILENO && fstat(fd, &info) == 0; fd++)
        fprintf(out, "stream %d: type %o\n", fd, info.st_mode & S_IFMT);
    mode_t mask = umask(0);
    umask(mask);
    fprintf(out, "umask %o, nice %d\n", mask, getpriority(PRIO_PROCESS, 0));
}

static int create(const char *name, int rank)
{
    char path[64];
    snprintf(path, sizeof path, "%s.%d", name, rank);
    return open(path, O_WRONLY | O_CREAT | O_APPEND, 0666);
}

static void await_go(int rank)
{
    enum { TICK_US = 10000, CHECKPOINT_TICKS = 150 };
    signal_log = create("signals", rank);
    signal(SIGUSR1, note_signal);
    signal(SIGUSR2, note_signal);
    signal(SIGTERM, note_signal);
    close(create("ready", rank));
    while (!terminated && access("go", F_OK) < 0)
        usleep(TICK_US);
    for (int tick = 0; terminated && tick < CHECKPOINT_TICKS; tick++)
        usleep(TICK_US);
    if (terminated)
        _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    char *state;
    size_t size;
    FILE *out = open_memstream(&state, &size);
    describe_process(out, argv);
    fclose(out);

    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    dprintf(create("state", rank), "%sone of %d\n", state, ranks);
    free(state);
    if (argc > 2 && strcmp(argv[2], "wait") == 0)
        await_go(rank);
    for (int byte = 0; rank == 0 && byte < 256; byte++)
        putchar(byte);
    for (int byte; rank == 0 && getenv("READ_INPUT") && (byte = getchar()) != EOF;)
        putchar(byte);
    fflush(stdout);
    MPI_Finalize();
    return rank == 0 && argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
}
