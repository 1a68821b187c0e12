#include "launch/driver/relay.h"

#include "common/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* A log that reaches this size becomes output.log.1, so at most twice as much is ever kept. */
enum { LOG_LIMIT = 16 << 20 };

static void close_if_open(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static bool streams_are_one(void)
{
    struct stat out, err;
    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino;
}

static void open_log(struct relay *relay)
{
    relay->log = open(relay->path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    relay->logged = 0;
}

void relay_open(struct relay *relay, const char *folder)
{
    *relay = (struct relay){.inputs = {-1, -1}, .writers = {-1, -1}, .log = -1};
    if (!folder)
        return;
    relay->path = xasprintf("%s/output.log", folder);
    open_log(relay);
    for (int i = 0, ends[2]; relay->log >= 0 && i < RELAY_STREAMS; i++) {
        /* Where both go to one place, one pipe keeps them in order. */
        if (i > 0 && streams_are_one()) {
            relay->writers[i] = fcntl(relay->writers[0], F_DUPFD_CLOEXEC, 0);
        } else if (pipe2(ends, O_CLOEXEC) == 0) {
            fcntl(ends[0], F_SETFL, O_NONBLOCK);
            relay->inputs[i] = ends[0];
            relay->writers[i] = ends[1];
        }
    }
}

void relay_close_writers(struct relay *relay)
{
    for (int i = 0; i < RELAY_STREAMS; i++)
        close_if_open(&relay->writers[i]);
}

static void keep(struct relay *relay, const char *bytes, size_t size)
{
    if (relay->logged >= LOG_LIMIT) {
        char *older = xasprintf("%s.1", relay->path);
        close_if_open(&relay->log);
        if (rename(relay->path, older) == 0)
            open_log(relay);
        free(older);
    }
    if (relay->log >= 0 && write(relay->log, bytes, size) < 0)
        close_if_open(&relay->log);
    relay->logged += size;
}

/* mpirun makes a terminal non-blocking when it reads from it, and that is our stdout too. */
static int pass_on(int fd, const char *bytes, size_t size)
{
    while (size) {
        ssize_t put = write(fd, bytes, size);
        if (put < 0 && errno != EAGAIN)
            return -1;
        if (put < 0) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
            continue;
        }
        bytes += put;
        size -= (size_t)put;
    }
    return 0;
}

void relay_pump(struct relay *relay)
{
    char bytes[1 << 16]; /* all that a pipe holds */
    for (int i = 0; i < RELAY_STREAMS; i++) {
        ssize_t got = relay->inputs[i] < 0 ? -1 : read(relay->inputs[i], bytes, sizeof bytes);
        if (got > 0)
            keep(relay, bytes, (size_t)got);
        /* When our reader has gone, as under `| head`, the launcher should find out too. */
        if (got == 0 || (got > 0 && !relay->muted &&
                         pass_on(STDOUT_FILENO + i, bytes, (size_t)got) < 0 && errno == EPIPE))
            close_if_open(&relay->inputs[i]);
    }
}

void relay_close(struct relay *relay)
{
    for (int i = 0; i < RELAY_STREAMS; i++)
        close_if_open(&relay->inputs[i]);
    close_if_open(&relay->log);
    free(relay->path);
}
