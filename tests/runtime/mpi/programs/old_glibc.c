/* Computes in a thread, writes a file, and says which glibc it has. With an argument it crashes. */
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdio.h>
#include <time.h>

static void *compute(void *unused)
{
    while (clock() < CLOCKS_PER_SEC / 4)
        for (volatile int i = 0; i < 1000000; i++)
            ;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    if (argc > 1)
        argv[argc][0] = 0; /* the crash */
    pthread_create(&thread, NULL, compute, NULL);
    pthread_join(thread, NULL);
    FILE *file = fopen("result.txt", "w");
    fputs("done\n", file);
    printf("glibc %s, %s copy_file_range\n", gnu_get_libc_version(),
           dlsym(RTLD_DEFAULT, "copy_file_range") ? "with" : "without");
    return fclose(file);
}
