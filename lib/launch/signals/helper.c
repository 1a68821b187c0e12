#include "launch/signals/helper.h"

#include "rundir/live/pace.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

void helper_detach(const char *name, int keep)
{
    prctl(PR_SET_NAME, name);
    int null = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fd != keep)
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

pid_t helper_fork(const char *name, int *socket)
{
    int ends[2];
    *socket = -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return -1;
    pid_t pid = fork();
    close(ends[pid != 0]);
    if (pid < 0)
        close(ends[0]);
    else
        *socket = ends[pid == 0];
    if (pid == 0)
        helper_detach(name, *socket);
    return pid;
}

bool helper_receive(int socket, void *message, size_t size, double timeout_s)
{
    struct pollfd answer = {.fd = socket, .events = POLLIN};
    return socket >= 0 && poll(&answer, 1, pace_timeout_ms(pace_now() + timeout_s)) > 0 &&
           recv(socket, message, size, MSG_DONTWAIT) == (ssize_t)size;
}
