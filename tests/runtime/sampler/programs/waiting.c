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
static volatile unsigned turns, forever = 1;
static volatile pid_t poller, locker;

PLACE computing(void *unused)
{
    while (forever)
        turns++;
    return unused;
}

PLACE polling(void *unused)
{
    poller = gettid();
    poll(NULL, 0, 1000000);
    puts("a sleep was interrupted");
    return unused;
}

PLACE locking(void *unused)
{
    char uninitialised[10000]; /* over the return addresses of the call before */
    __asm__ volatile("" : : "r"(uninitialised) : "memory");
    locker = gettid();
    pthread_mutex_lock(&taken);
    turns++;
    return unused;
}

PLACE littering(void *unused)
{
    char text[64];
    snprintf(text, sizeof text, "%g", 1.0 / (turns + 3.0));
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

static int is_asleep(pid_t tid)
{
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", tid);
    FILE *file = fopen(path, "r");
    if (file && fscanf(file, "%*d %*s %c", &state) != 1)
        state = 0;
    if (file)
        fclose(file);
    return state == 'S';
}

int main(int argc, char **argv)
{
    void *(*const places[])(void *) = {computing, polling, littering};
    pthread_t thread;
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* a test that fails must not leave it spinning */
    pthread_mutex_lock(&taken);
    for (int i = 0; i < 3; i++)
        pthread_create(&thread, NULL, places[i], NULL);
    while (turns < 1000 || !is_asleep(poller) || !is_asleep(locker))
        usleep(1000);
    return ending(argv[argc - 1]) != NULL;
}
