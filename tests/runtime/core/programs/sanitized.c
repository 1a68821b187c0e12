/* Starts threads, writes files, takes a signal and forks. With an argument, it then has that bug.
 */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t handled;
static int shared;

static void note(int number)
{
    handled = number;
}

static void *work(void *races)
{
    for (clock_t began = clock(); clock() - began < CLOCKS_PER_SEC / 20;) {
        FILE *file = fopen("scratch", "w");
        fputs("data\n", file);
        fclose(file);
        free(calloc(1, 100));
    }
    for (int i = 0; races && i < 20; i++) {
        shared++;
        usleep(1000);
    }
    return NULL;
}

static void run_threads(void *races)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, races);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    const char *bug = argc > 1 ? argv[1] : "";
    int status;
    if (fork() == 0) {
        run_threads(NULL);
        _exit(0);
    }
    wait(&status);
    signal(SIGTERM, note);
    raise(SIGTERM);
    run_threads(strcmp(bug, "race") == 0 ? &shared : NULL);
    printf("child %d, signal %d\n", status, handled);
    fflush(stdout);
    volatile int *fresh = malloc(sizeof *fresh);
    if (strcmp(bug, "overrun") == 0)
        fresh[1] = 0;
    if (strcmp(bug, "uninitialised") == 0 && *fresh) /* NOLINT(clang-analyzer-core.*) */
        puts("set");
    free((void *)fresh);
    return 0;
}
