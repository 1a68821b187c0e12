/* The command's end of its connection to the writer. */
#include "launch/driver/writer_protocol.h"

#include "launch/signals/helper.h"
#include "rundir/live/pace.h"

#include <err.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static enum writer_news take_reply(struct writer *writer, const struct reply *reply)
{
    if (reply->kind == REPLY_CLAIMED) {
        writer->run = reply->run;
        writer->has_folder = reply->number;
    }
    return reply->kind == REPLY_CANNOT_ORDER     ? WRITER_CANNOT_ORDER
           : reply->kind == REPLY_LAUNCHER_HANGS ? WRITER_LAUNCHER_HANGS
                                                 : WRITER_NOTHING;
}

void writer_start(struct writer *writer, const struct writer_settings *settings)
{
    *writer = (struct writer){.run = settings->run};
    if ((writer->pid = helper_fork("rankwise-writer", &writer->socket)) == 0)
        writer_serve(writer->socket, settings);
    /* The agents make the same claim, so the ranks can start without it. */
    struct reply reply;
    if (helper_receive(writer->socket, &reply, sizeof reply, settings->name_may_be_taken ? 20 : 1))
        take_reply(writer, &reply);
}

static bool ask(const struct writer *writer, struct request request, const char *bytes, size_t size,
                double timeout_s)
{
    struct iovec parts[] = {{&request, sizeof request}, {(void *)bytes, size}};
    struct pollfd room = {.fd = writer->socket, .events = POLLOUT};
    double deadline = pace_now() + timeout_s;
    while (sendmsg(writer->socket, &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2},
                   MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
        if (errno != EAGAIN || poll(&room, 1, pace_timeout_ms(deadline)) <= 0)
            return false;
    return true;
}

static const double STALL_S = 0.5;

void writer_log(struct writer *writer, const char *bytes, size_t size)
{
    static const char GAP[] = "\n[output is missing here: the file system was too slow]\n";
    struct request request = {.kind = ASK_LOG};
    writer->is_behind = (writer->is_behind && !ask(writer, request, GAP, strlen(GAP), 0)) ||
                        !ask(writer, request, bytes, size, STALL_S);
}

void writer_order_stop(struct writer *writer, int signal)
{
    ask(writer, (struct request){ASK_STOP, signal}, NULL, 0, STALL_S);
}

void writer_order_signal(struct writer *writer, int signal)
{
    ask(writer, (struct request){ASK_SIGNAL, signal}, NULL, 0, STALL_S);
}

enum writer_news writer_hear(struct writer *writer)
{
    struct reply reply;
    ssize_t got = recv(writer->socket, &reply, sizeof reply, MSG_DONTWAIT);
    if (got == 0) {
        close(writer->socket);
        writer->socket = -1;
    }
    return got == sizeof reply ? take_reply(writer, &reply) : WRITER_NOTHING;
}

int writer_finish(struct writer *writer, int status)
{
    const double ANSWER_S = 2 * AGENTS_TIMEOUT_S + 2;
    if (writer->socket < 0)
        return status;
    double deadline = pace_now() + ANSWER_S;
    ask(writer, (struct request){ASK_FINISH, status}, NULL, 0, ANSWER_S);
    struct reply reply;
    while (helper_receive(writer->socket, &reply, sizeof reply, deadline - pace_now())) {
        if (reply.kind == REPLY_TEXT)
            fputs(reply.text, stderr);
        if (reply.kind == REPLY_STATUS)
            status = reply.number;
        if (reply.kind == REPLY_STATUS || reply.kind == REPLY_WAITING)
            deadline = pace_now() + COLLECT_TIMEOUT_S + 1;
    }
    if (pace_now() < deadline)
        waitpid(writer->pid, NULL, 0); /* It has closed its socket by exiting. */
    else
        warnx("%s does not answer. For the verdict, run collect-job on it later",
              writer->run.folder);
    return status;
}
