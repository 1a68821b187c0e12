/* Fails in the way that its first argument names. A comment marks each line that a test expects. */
#include <assert.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

#define FAULT __attribute__((noinline, used)) static void

static int *volatile nowhere;
static volatile int zero, one = 1, sink;
static void (*volatile no_function)(void);
static char **arguments;

FAULT write_null(void)
{
    *nowhere = 1; /* write */
}

FAULT read_null(void)
{
    sink = nowhere[4]; /* read */
}

FAULT call_null(void)
{
    no_function(); /* call */
    sink++;
}

FAULT read_past_file(void)
{
    volatile char *bytes = mmap(NULL, 4096, PROT_READ, MAP_SHARED, fileno(tmpfile()), 0);
    sink = *bytes + 0; /* bus */
}

FAULT illegal(void)
{
    __builtin_trap(); /* illegal */
}

FAULT divide(void)
{
    sink = sink / zero; /* divide */
}

FAULT call_abort(void)
{
    abort(); /* abort */
}

FAULT fail_assertion(void)
{
    assert(zero > one); /* assert */
}

static void *idle(void *unused)
{
    return unused;
}

/* With a second thread about, malloc holds its lock when it faults. */
FAULT damage_heap(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, idle, NULL);
    pthread_join(thread, NULL);
    void *volatile block = malloc(4000), *volatile fence = malloc(4000);
    free(block);
    ((volatile long *)block)[1] = 8; /* NOLINT(clang-analyzer-unix.Malloc) */
    block = malloc(8000);            /* heap */
    free(fence);
    free(block);
}

FAULT free_twice(void)
{
    void *volatile block = malloc(8);
    free(block);
    free(block); /* twice */ /* NOLINT(clang-analyzer-unix.Malloc) */
    sink++;
}

FAULT pong(void);

FAULT ping(void)
{
    if (one)
        pong();
    sink++;
}

FAULT pong(void)
{
    ping();
    sink--;
}

FAULT overflow_in_openmp(void)
{
    pthread_t first = pthread_self();
#pragma omp parallel num_threads(2)
    if (!pthread_equal(first, pthread_self()))
        ping();
}

FAULT large_array(void)
{
    volatile char array[1 << 28];
    array[zero] = 1;
    sink = array[one] + 0; /* NOLINT(clang-analyzer-core.*) */
}

static int c11_thread(void *unused)
{
    ping();
    return unused != NULL;
}

FAULT overflow_in_c11_thread(void)
{
    thrd_t thread;
    thrd_create(&thread, c11_thread, NULL);
    thrd_join(thread, NULL);
}

FAULT all_threads(void)
{
#pragma omp parallel num_threads(4)
    {
#pragma omp barrier
        write_null();
    }
}

static void *fault_soon(void *unused)
{
    write_null();
    return unused;
}

/* The main thread exits cleanly as soon as the report is begun. */
FAULT exit_meanwhile(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, fault_soon, NULL);
    while (access("out", F_OK) < 0)
        continue;
    _exit(0);
}

/* Another library has been and gone at the same address. */
FAULT in_library(void)
{
    void *first = dlopen(arguments[2], RTLD_NOW);
    for (int turn = 0; turn < 30000000; turn++)
        ((void (*)(volatile int *))dlsym(first, "store"))(&sink), turn += 100;
    dlclose(first);
    ((void (*)(volatile int *))dlsym(dlopen(arguments[3], RTLD_NOW), "store"))(nowhere);
    sink++;
}

FAULT smash_stack(void)
{
    char *frame = __builtin_frame_address(0);
    for (int i = 0; i < 64; i++)
        ((volatile long *)frame)[i] = random() << (i % 32);
    *nowhere = 1; /* smash */
}

/* The frames above it are whole, so the stack can still be followed to its root. */
FAULT smash_return(void)
{
    ((volatile long *)__builtin_frame_address(0))[1] = 0x4141414141414141;
}

static void faulty_handler(int number)
{
    write_null();
    sink = number;
}

FAULT in_handler(void)
{
    signal(SIGUSR1, faulty_handler);
    raise(SIGUSR1); /* handler */
    sink++;
}

FAULT in_child(void)
{
    if (fork() == 0)
        write_null();
    exit(system("exit 0") + (wait(NULL) < 0));
}

FAULT wait_for_signal(void)
{
    puts("waiting");
    fflush(stdout);
    while (one)
        pause(); /* wait */
}

static const struct {
    const char *name;
    void (*fail)(void);
} faults[] = {
    {"write", write_null},     {"read", read_null},
    {"call", call_null},       {"bus", read_past_file},
    {"illegal", illegal},      {"divide", divide},
    {"abort", call_abort},     {"assert", fail_assertion},
    {"heap", damage_heap},     {"twice", free_twice},
    {"overflow", ping},        {"openmp", overflow_in_openmp},
    {"array", large_array},    {"c11", overflow_in_c11_thread},
    {"threads", all_threads},  {"library", in_library},
    {"smash", smash_stack},    {"return", smash_return},
    {"handler", in_handler},   {"child", in_child},
    {"wait", wait_for_signal}, {"meanwhile", exit_meanwhile},
};

int main(int argc, char **argv)
{
    arguments = argv;
    for (size_t i = 0; argc > 1 && i < sizeof faults / sizeof *faults; i++)
        if (strcmp(argv[1], faults[i].name) == 0)
            faults[i].fail(); /* main */
    return 0;
}
