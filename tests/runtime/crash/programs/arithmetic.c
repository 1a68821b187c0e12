/* Does the bad arithmetic that its arguments name, and prints "survived" if that did not trap. */
#include <malloc.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITH_MPI
#include <mpi.h>
#endif

int H5open(void) __attribute__((weak));
int H5Fcreate(void) __attribute__((weak));

static volatile double zero, huge = 1e300, result;

__attribute__((noinline)) static void use(volatile double *fresh)
{
    result = 2 * fresh[40]; /* fresh */ /* NOLINT(clang-analyzer-core.*) */
    free((void *)fresh);
}

static void perform(const char *what)
{
    void *memory;
    if (strcmp(what, "invalid") == 0)
        result = zero / zero; /* invalid */
    if (strcmp(what, "zero") == 0)
        result = huge / zero; /* zero */
    if (strcmp(what, "overflow") == 0)
        result = huge * huge; /* overflow */
    if (strcmp(what, "malloc") == 0)
        use(malloc(512));
    if (strcmp(what, "calloc") == 0)
        use(calloc(1, 512));
    if (strcmp(what, "realloc") == 0)
        use(realloc(calloc(1, 8), 512));
    if (strcmp(what, "kept") == 0)
        use(realloc(calloc(1, 512), 4096));
    if (strcmp(what, "aligned") == 0)
        use(aligned_alloc(64, 512));
    if (strcmp(what, "posix") == 0 && posix_memalign(&memory, 64, 512) == 0)
        use(memory);
    if (strcmp(what, "H5open") == 0)
        H5open();
    if (strcmp(what, "H5Fcreate") == 0)
        H5Fcreate();
    if (strcmp(what, "openmp") == 0) {
        pthread_t first = pthread_self();
#pragma omp parallel num_threads(2)
        if (!pthread_equal(first, pthread_self()))
            perform("zero");
    }
}

int main(int argc, char **argv)
{
#ifdef WITH_MPI
    MPI_Init(NULL, NULL);
#endif
    for (int i = 1; i < argc; i++)
        perform(argv[i]);
    puts("survived");
    return 0;
}
