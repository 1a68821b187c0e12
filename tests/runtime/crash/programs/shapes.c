/* Faults under frames of every awkward shape, for comparing our stack with gdb's. */
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LEVEL __attribute__((noinline)) static void

static volatile int sink, length = 300;
static struct timespec *volatile nowhere;
static const char *ending;

LEVEL innermost(void)
{
    if (strcmp(ending, "libc") == 0)
        sink = (int)strlen((const char *)nowhere);
    if (strcmp(ending, "vdso") == 0)
        clock_gettime(CLOCK_MONOTONIC, nowhere + 1);
    if (strcmp(ending, "abort") == 0)
        abort();
    nowhere->tv_sec = 1;
    sink++;
}

static int compare(const void *a, const void *b)
{
    innermost();
    return (a > b) + sink;
}

LEVEL through_libc(void)
{
    int values[3] = {3, 2, 1};
    qsort(values, 3, sizeof *values, compare);
    sink = values[0];
}

/* Realigned and of no fixed size, so its frame is described by an expression. */
LEVEL realigned(void)
{
    volatile char aligned[64] __attribute__((aligned(64))), *grown = alloca(length);
    aligned[0] = grown[0] = 1;
    through_libc();
    sink = aligned[0] + grown[0];
}

LEVEL large(void)
{
    volatile char array[100000];
    array[length] = 1;
    realigned();
    sink = array[length] + 0;
}

static void handle(int number)
{
    large();
    sink = number;
}

/* Several ways out make the tables remember and restore their state. */
LEVEL branching(int depth)
{
    for (int i = 0; i < length; i++) {
        if (sink == -i - 1)
            return;
        if (depth && i == 2)
            branching(depth - 1);
        if (!depth && i == 3)
            raise(SIGUSR1);
    }
}

static void *run(void *unused)
{
    branching(1);
    sink++;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    ending = argv[1];
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle}, NULL);
    if (argc > 2 && pthread_create(&thread, NULL, run, NULL) == 0)
        pthread_join(thread, NULL);
    run(NULL);
    return sink;
}
