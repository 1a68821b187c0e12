#include "launch/driver/relay.h"

#include "launch/driver/writer.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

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

void relay_open(struct relay *relay, struct writer *log)
{
    *relay = (struct relay){.inputs = {-1, -1}, .writers = {-1, -1}, .log = log};
    for (int i = 0, ends[2]; log && i < RELAY_STREAMS; i++) {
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

static bool pump_one(struct relay *relay, int stream)
{
    char bytes[WRITER_LARGEST_OUTPUT]; /* all that a pipe holds */
    int *input = &relay->inputs[stream];
    ssize_t got = *input < 0 ? -1 : read(*input, bytes, sizeof bytes);
    if (got == 0)
        close_if_open(input);
    if (got <= 0)
        return false;
    writer_log(relay->log, bytes, (size_t)got);
    if (relay->muted || pass_on(STDOUT_FILENO + stream, bytes, (size_t)got) == 0)
        return true;
    if (errno == EPIPE) { /* Our reader has gone, as under `| head`. The launcher should know. */
        close_if_open(input);
    } else if (!relay->lost_output) {
        warn("the job's output cannot be written");
        relay->lost_output = true;
    }
    return true;
}

bool relay_pump(struct relay *relay)
{
    bool any = false;
    for (int i = 0; i < RELAY_STREAMS; i++)
        any |= pump_one(relay, i);
    return any;
}

void relay_close(struct relay *relay)
{
    for (int i = 0; i < RELAY_STREAMS; i++)
        close_if_open(&relay->inputs[i]);
}
