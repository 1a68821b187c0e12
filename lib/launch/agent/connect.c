/* Finding the node's agent. Whoever binds the launch's abstract socket first starts it. */
#include "launch/agent/node.h"

#include "common/sigsafe/hash.h"
#include "rundir/records/handover.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

/* A launcher waits for the rank's pipes and sockets to close, so the agent must hold none. */
static void close_all_but(int keep)
{
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(null, fd);
    DIR *dir = opendir("/proc/self/fd");
    for (const struct dirent *entry; dir && (entry = readdir(dir));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != keep && fd != dirfd(dir))
            close(fd);
    }
    if (dir)
        closedir(dir);
}

static void leave_the_rank_behind(int listener)
{
    setpgid(0, 0); /* mpirun kills by group. */
    prctl(PR_SET_NAME, "rankwise-agent");
    close_all_but(listener);
    /* Its work should not all fall on the first rank's core. */
    cpu_set_t anywhere;
    memset(&anywhere, 0xff, sizeof anywhere);
    sched_setaffinity(0, sizeof anywhere, &anywhere);

    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static int connect_or_start(const struct agent_settings *settings, const char *name, pid_t *started)
{
    int listener = handover_listen(name);
    int socket = handover_connect(name);
    if (listener < 0)
        return socket;
    if (socket >= 0 && (*started = fork()) == 0) {
        leave_the_rank_behind(listener);
        agent_run(settings, name, listener);
    }
    close(listener);
    if (socket < 0 || *started > 0)
        return socket;
    close(socket);
    return -1;
}

int agent_connect(const struct agent_settings *settings, pid_t *started)
{
    enum { ATTEMPTS = 1000, PAUSE_US = 1000 };
    struct utsname system;
    uname(&system);
    uint64_t key =
        hash_text(hash_text(settings->placement.key, system.nodename), settings->run.folder);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        char name[64];
        snprintf(name, sizeof name, "rankwise-agent-%u-%" PRIx64, geteuid(), key);
        int socket = connect_or_start(settings, name, started);
        if (socket >= 0)
            return socket;
        if (errno == EACCES) /* Another user has the name. All ranks go on to the same next one. */
            key = hash_number(key, 0);
        else if (errno == ECONNREFUSED || errno == EAGAIN) /* It is starting, ending or busy. */
            usleep(PAUSE_US);
        else
            break;
    }
    return -1;
}
