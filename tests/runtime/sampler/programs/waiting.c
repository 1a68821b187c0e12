/* Has threads that compute, sleep and wait, and then ends as its argument says, or hangs. */
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define PLACE __attribute__((noinline)) static void *

static pthread_mutex_t taken = PTHREAD_MUTEX_INITIALIZER;
static volatile int turns, forever = 1;
static int started;

PLACE computing(void *unused)
{
    __atomic_fetch_add(&started, 1, __ATOMIC_RELAXED);
    while (forever)
        turns++;
    return unused;
}

PLACE polling(void *unused)
{
    __atomic_fetch_add(&started, 1, __ATOMIC_RELAXED);
    poll(NULL, 0, 1000000);
    puts("a sleep was interrupted");
    return unused;
}

PLACE locking(void *unused)
{
    char uninitialised[10000]; /* over the return addresses of the call before */
    __asm__ volatile("" : : "r"(uninitialised) : "memory");
    __atomic_fetch_add(&started, 1, __ATOMIC_RELAXED);
    pthread_mutex_lock(&taken);
    turns++;
    return unused;
}

PLACE littering(void *unused)
{
    char text[64];
    snprintf(text, sizeof text, "%g", 1.0 / (turns + 3));
    locking(text);
    turns++;
    return unused;
}

PLACE ending(const char *how)
{
    if (strcmp(how, "stop") == 0)
        raise(SIGTERM);
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(how, "exit") == 0)
        exit(3);
    if (strcmp(how, "_exit") == 0)
        _exit(4);
    puts("waiting");
    fflush(stdout);
    return polling(NULL);
}

int main(int argc, char **argv)
{
    void *(*const places[])(void *) = {computing, polling, littering};
    pthread_t thread;
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a test that fails must not leave it spinning */
    pthread_mutex_lock(&taken);
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, places[i], NULL);
    while (__atomic_load_n(&started, __ATOMIC_RELAXED) < 3)
        usleep(1000);
    usleep(20000);
    return ending(argv[argc - 1]) != NULL;
}
