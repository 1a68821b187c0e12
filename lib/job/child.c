#include "job/child.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/process.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STREAMS = 3, TICK_NS = 100000000, EXIT_NOT_RUNNABLE = 126 };

static sigset_t job_signals(void)
{
    static const int signals[] = {SIGHUP, SIGINT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;
        /* Under nohup, a hang-up is to end nothing. */
        if (signals[i] != SIGHUP || sigaction(SIGHUP, NULL, &action) < 0 ||
            action.sa_handler != SIG_IGN)
            sigaddset(&set, signals[i]);
    }
    return set;
}

void child_hold_signals(void)
{
    sigset_t set = job_signals();
    sigaddset(&set, SIGCHLD);
    sigaddset(&set, SIGPIPE);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

int child_take_signal(void)
{
    sigset_t set = job_signals();
    int signal = sigtimedwait(&set, NULL, &(struct timespec){0});
    return signal > 0 ? signal : 0;
}

/* A file in memory, so that neither side waits for the other as on a pipe. */
static int memory_file(const char *text)
{
    int fd = memfd_create("run-job", MFD_CLOEXEC);
    if (fd >= 0 && text && pwrite(fd, text, strlen(text), 0) < 0) {
        close(fd);
        return -1;
    }
    return fd;
}

static void close_all(const int *fds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fds[i] >= 0)
            close(fds[i]);
}

static void become(const char *path, char *const *argv, const int streams[STREAMS], bool own_group)
{
    sigset_t none, usual = job_signals();
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigismember(&usual, number))
            signal(number, SIG_DFL);
    /* If we are killed outright, nothing is to run on with nobody to record its end. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (own_group)
        setsid();
    for (int i = 0; i < STREAMS; i++)
        if (streams[i] >= 0)
            dup2(streams[i], i);
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execv(path, argv);
    perror(path);
    _exit(EXIT_NOT_RUNNABLE);
}

/* STREAMS gives its stdin, stdout and stderr, with -1 for ours. */
static pid_t start(char *const *argv, const int streams[STREAMS], bool own_group, struct error *err)
{
    char *path = process_find(argv[0]);
    if (!path)
        return error_set(err, "%s is not on PATH", argv[0]);
    signal(SIGCHLD, SIG_DFL);
    pid_t pid = fork();
    if (pid == 0)
        become(path, argv, streams, own_group);
    free(path);
    return pid < 0 ? error_system(err, "starting %s", argv[0]) : pid;
}

static char *contents(int fd)
{
    off_t size = lseek(fd, 0, SEEK_END);
    char *text = xcalloc(size > 0 ? size + 1 : 1, 1);
    if (size > 0 && pread(fd, text, size, 0) < 0)
        *text = '\0';
    return text;
}

int child_capture(char *const *argv, const char *input, char **output, char **complaint,
                  struct error *err)
{
    int streams[STREAMS] = {memory_file(input), memory_file(NULL), memory_file(NULL)};
    bool ready = streams[0] >= 0 && streams[1] >= 0 && streams[2] >= 0;
    pid_t pid =
        ready ? start(argv, streams, false, err) : error_system(err, "starting %s", argv[0]);
    int status = pid > 0 ? process_wait(pid) : -1;
    *output = contents(streams[1]);
    *complaint = contents(streams[2]);
    close_all(streams, STREAMS);
    return status;
}

static int watch(const struct child_plan *plan, pid_t pid, bool own_group)
{
    sigset_t signals = job_signals();
    sigaddset(&signals, SIGCHLD);
    siginfo_t end = {0}, info;
    while (waitid(P_PID, pid, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && !end.si_pid) {
        int came = sigtimedwait(&signals, &info, &(struct timespec){.tv_nsec = TICK_NS});
        int signal = plan->on_signal(came > 0 && came != SIGCHLD ? came : 0, plan->context);
        bool has_it = came == SIGINT && info.si_code == SI_KERNEL && !own_group;
        if (signal && !has_it)
            kill(pid, signal);
    }
    /* A signal to the whole job may have ended the child before we took ours. */
    plan->on_signal(child_take_signal(), plan->context);
    /* A shell that a signal ends leaves the command that it was waiting for. */
    if (own_group && end.si_pid && end.si_code != CLD_EXITED)
        kill(-pid, SIGTERM);
    return process_wait(pid);
}

int child_run(const struct child_plan *plan, struct error *err)
{
    /* Only the terminal's own group may read from it. */
    bool own_group = plan->detached || !isatty(STDIN_FILENO);
    int input = plan->input ? memory_file(plan->input) : -1;
    int complaint = plan->complaint ? memory_file(NULL) : -1;
    int streams[STREAMS] = {input, plan->log, plan->complaint ? complaint : plan->log};
    child_hold_signals();
    pid_t pid = start(plan->argv, streams, own_group, err);
    int status = pid > 0 ? watch(plan, pid, own_group) : -1;
    if (plan->complaint)
        *plan->complaint = contents(complaint);
    close_all((int[]){input, complaint}, 2);
    return status;
}
