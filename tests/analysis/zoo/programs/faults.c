/* Planted faults in C: faults NAME [RANK]. RANK fails while the others wait in a collective.
 * The line that a verdict must name is marked with the fault's name. */
#include <assert.h>
#include <dlfcn.h>
#include <mpi.h>
#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* Volatile, so that the optimiser neither sees a fault coming nor drops it. */
static int *volatile nowhere;
static volatile int zero, sink;
static volatile double real_zero, huge = 1e308, real_sink;
static volatile size_t some_bytes = 4096;
static int rank;

static void null_write(void)
{
    volatile int cells = 42;
    *nowhere = 1; /* FAULT null_write */
    sink = cells;
}

static inline __attribute__((always_inline)) int peek(const volatile int *cell)
{
    return *cell; /* FAULT inlined */
}

static void inlined(void)
{
    sink = peek(nowhere) + 1;
}

static void in_libc(void)
{
    memset(nowhere, 1, some_bytes); /* FAULT in_libc */
    sink++;
}

static void null_call(void)
{
    static void (*volatile callback)(void);
    callback(); /* FAULT null_call */
    sink++;
}

static void bus_error(void)
{
    const volatile char *past_end = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
    sink = *past_end; /* FAULT bus_error */
}

static void illegal(void)
{
#if defined(__x86_64__)
#define UNDEFINED "ud2"
#else
#define UNDEFINED "udf #0"
#endif
    __asm__ volatile(UNDEFINED); /* FAULT illegal */
}

static void divide(void)
{
    sink = (rank + 7) / zero; /* FAULT divide */
}

static void fp_invalid(void)
{
    real_sink = real_zero / real_zero; /* FAULT fp_invalid */
}

static void fp_overflow(void)
{
    real_sink = huge * huge; /* FAULT fp_overflow */
}

static void fp_in_thread(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        real_sink = huge / real_zero; /* FAULT fp_in_thread */
}

static void uninitialised(void)
{
    double *volatile field = malloc(some_bytes);
    real_sink = field[100] * 3; /* FAULT uninitialised */
    free(field);
}

static void aborts(void)
{
    abort(); /* FAULT aborts */
}

static void assertion(void)
{
    assert(zero > 0); /* FAULT assertion */
}

static void in_malloc(void)
{
    char *volatile block = malloc(some_bytes);
    ((volatile size_t *)block)[-1] = 0x5555555555555555;
    free(block); /* FAULT in_malloc */
    sink++;
}

// clang-format off
static int descend(int n) { volatile char room[200]; room[zero] = 1; return n < 0 ? 0 : descend(n + 1) + room[zero]; } /* FAULT overflow, overflow_in_thread */
// clang-format on

static void overflow(void)
{
    sink = descend(zero);
}

static void overflow_in_thread(void)
{
#pragma omp parallel num_threads(2)
    if (omp_get_thread_num() == 1)
        sink = descend(zero);
}

static void plugin(void)
{
    void (*filter)(int *) = (void (*)(int *))dlsym(dlopen(getenv("PLUGIN"), RTLD_NOW), "filter");
    filter(nowhere);
    sink++;
}

static void last_words(int signal_number)
{
    sink = (int)write(STDERR_FILENO, "own handler ran\n", 16);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void own_handler(void)
{
    signal(SIGSEGV, last_words);
    *nowhere = 2; /* FAULT own_handler */
}

static void mpi_abort(void)
{
    MPI_Abort(MPI_COMM_WORLD, 7); /* FAULT mpi_abort */
    sink++;
}

static void mpi_error(void)
{
    MPI_Send(&rank, 1, MPI_INT, 9999, 0, MPI_COMM_WORLD); /* FAULT mpi_error */
    sink++;
}

static void in_mpi(void)
{
    MPI_Allreduce(nowhere + 4, &rank, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF); /* FAULT in_mpi */
    sink++;
}

/* Optimised, none of these three has a frame left when the fault comes. */
static __attribute__((noinline)) void give_up(int code)
{
    if (code == 1)
        puts("not this call");
    else
        MPI_Abort(MPI_COMM_WORLD, code); /* FAULT tail_abort */
}

static __attribute__((noinline)) void check(int code)
{
    give_up(code + zero);
}

static __attribute__((noinline)) void copy_halo(int *to, const int *from)
{
    memcpy(to, from, some_bytes); /* FAULT tail_copy */
}

static void tail_abort(void)
{
    check(9);
    sink++;
}

static void tail_copy(void)
{
    static int halo[1024];
    copy_halo(nowhere, halo);
    sink++;
}

static void exits(void)
{
    exit(3); /* FAULT exits */
}

static void no_finalize(void)
{
    exit(0); /* FAULT no_finalize */
}

static void killed(void)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 100000000}, NULL);
    // clang-format off
    for (;;) sink++; /* FAULT killed */
    // clang-format on
}

/* The others follow RANK, each of its own accord. */
static void all_abort(void)
{
    sink = 1; /* or the optimiser would make this and `aborts` one function */
    abort();  /* FAULT all_abort */
}

// clang-format off
#define FAULT(name) {#name, name}
// clang-format on
static const struct {
    const char *name;
    void (*volatile commit)(void);
} faults[] = {
    FAULT(null_write),  FAULT(inlined),      FAULT(in_libc),       FAULT(null_call),
    FAULT(bus_error),   FAULT(illegal),      FAULT(divide),        FAULT(fp_invalid),
    FAULT(fp_overflow), FAULT(fp_in_thread), FAULT(uninitialised), FAULT(aborts),
    FAULT(assertion),   FAULT(in_malloc),    FAULT(overflow),      FAULT(overflow_in_thread),
    FAULT(plugin),      FAULT(own_handler),  FAULT(mpi_abort),     FAULT(mpi_error),
    FAULT(in_mpi),      FAULT(tail_abort),   FAULT(tail_copy),     FAULT(exits),
    FAULT(no_finalize), FAULT(killed),       FAULT(all_abort)};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char *name = argc > 1 ? argv[1] : "none";
    int culprit = argc > 2 ? atoi(argv[2]) : 0;
    MPI_Barrier(MPI_COMM_WORLD);
    if (strcmp(name, "all_abort") == 0 && rank != culprit) {
        usleep(300000);
        culprit = rank;
    }
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (rank == culprit && strcmp(name, faults[i].name) == 0)
            faults[i].commit();
    MPI_Barrier(MPI_COMM_WORLD); /* WAIT */
    MPI_Finalize();
    return rank == culprit && strcmp(name, "returns") == 0 ? 4 : 0;
}
