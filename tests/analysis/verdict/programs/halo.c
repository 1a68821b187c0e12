/* A serial program that fails in a function that is inlined, or by `halo abort` at the very end of
 * a line. With AMREX_STYLE set it writes that file as AMReX would, through glibc. */
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static volatile int *volatile nowhere;
static volatile int steps;

static void write_as_amrex(int signal_number)
{
    void *frames[64];
    int count = backtrace(frames, 64);
    char **names = backtrace_symbols(frames, count);
    FILE *out = fopen(getenv("AMREX_STYLE"), "w");
    fputs("=== If no file names and line numbers are shown below, one can run\n\n", out);
    for (int i = 0; i < count; i++)
        fprintf(out, "%2d: %s\n\n", i, names[i]);
    fclose(out);
    _exit(signal_number);
}

static inline __attribute__((always_inline)) void store(int value)
{
    *nowhere = value; /* STORE */
}

__attribute__((noinline)) void update_halo(int aborts)
{
    if (aborts)
        abort(); /* ABORT */
    store(1);    /* UPDATE */
    steps++;
}

int main(int argc, char **argv)
{
    if (getenv("AMREX_STYLE")) {
        signal(SIGSEGV, write_as_amrex);
        signal(SIGABRT, write_as_amrex);
    }
    update_halo(argc > 1 && strcmp(argv[1], "abort") == 0); /* MAIN */
    return steps;
}
