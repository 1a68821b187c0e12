/* A debugger has streams, signals and an environment of its own. The rank's are carried past it in
 * spare descriptors and variables, and put back just before the program starts. */
#include "launch/debugger/tools.h"

#include "common/memory.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct saved_state {
    int streams[3], events;
    pid_t group;
    bool always_restore;
    sigset_t mask;
};

/* gdb sets the first three for what it starts, and its own Python may not survive the rest. */
static const char *const variables[] = {"SHELL",      "LINES",      "COLUMNS",
                                        "PYTHONHOME", "PYTHONPATH", "LD_PRELOAD"};

static void move_variable(const char *from, const char *to)
{
    const char *value = getenv(from);
    if (value)
        setenv(to, value, 1);
    else
        unsetenv(to);
    unsetenv(from);
}

static void move_variables(bool back)
{
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        char *spare = xasprintf("RANKWISE_KEPT_%s", variables[i]);
        move_variable(back ? spare : variables[i], back ? variables[i] : spare);
        free(spare);
    }
}

void debuggee_set_aside(const struct debugger_session *session)
{
    struct saved_state kept = {.events = session->events,
                               .group = getpgrp(),
                               .always_restore = session->plan->tool == TOOL_GDBSERVER};
    for (int fd = 0; fd < 3; fd++)
        kept.streams[fd] = fcntl(fd, F_DUPFD, 3);
    fcntl(kept.events, F_SETFD, 0);
    sigprocmask(SIG_SETMASK, NULL, &kept.mask);

    char number[16];
    int state_fd = memfd_create("rankwise-debuggee", 0);
    snprintf(number, sizeof number, "%d", state_fd);
    if (write(state_fd, &kept, sizeof kept) == sizeof kept)
        setenv("RANKWISE_DEBUGGEE", number, 1);
    if (session->preload)
        setenv("RANKWISE_DEBUGGEE_PRELOAD", session->preload, 1);
    move_variables(false);
    setenv("SHELL", "/bin/sh", 1); /* gdb quotes arguments for this one. */
}

/* If it is not, the control file has redirected it, as in `run < input`. */
static bool is_still_the_debuggers(int fd)
{
    char path[64];
    struct stat ours, theirs;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", getppid(), fd);
    return fstat(fd, &ours) < 0 || stat(path, &theirs) < 0 ||
           (ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino);
}

const char *debuggee_restore(void)
{
    struct saved_state kept;
    const char *number = getenv("RANKWISE_DEBUGGEE");
    int state_fd = number ? (int)strtol(number, NULL, 10) : -1;
    if (pread(state_fd, &kept, sizeof kept, 0) != sizeof kept)
        return NULL;
    close(state_fd);
    for (int fd = 0; fd < 3; fd++) {
        if (kept.always_restore || is_still_the_debuggers(fd))
            dup2(kept.streams[fd], fd);
        close(kept.streams[fd]);
    }
    prctl(PR_SET_PTRACER, getppid()); /* so that what gdb starts may read its Python stack */
    setpgid(0, kept.group);           /* where the launcher sends its signals */
    sigprocmask(SIG_SETMASK, &kept.mask, NULL);
    int32_t started = EVENT_STARTED * EVENT_KIND + getpid();
    (void)!write(kept.events, &started, sizeof started);
    close(kept.events);

    move_variables(true);
    const char *preload = getenv("RANKWISE_DEBUGGEE_PRELOAD");
    unsetenv("RANKWISE_DEBUGGEE");
    unsetenv("RANKWISE_DEBUGGEE_PRELOAD");
    return preload;
}
