/* The supervisor's end of its connection to the agent. */
#include "launch/supervisor/rank.h"

#include "common/process.h"
#include "rundir/records/handover.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static int send_news(struct rank *rank)
{
    const struct recording *recording = recordings_rank(&rank->recordings);
    rank->news.segment_serial = recording->serial;
    memcpy(&rank->news_sent, &rank->news, sizeof rank->news);
    return handover_send(rank->agent_socket, recording->fd, &rank->news, sizeof rank->news);
}

void link_send_news(struct rank *rank)
{
    const struct rank_news *now = &rank->news, *sent = &rank->news_sent;
    if (rank->agent_socket >= 0 &&
        (recordings_rank(&rank->recordings)->serial != sent->segment_serial ||
         now->phase != sent->phase || now->owes_report != sent->owes_report ||
         now->stop_unix_ns != sent->stop_unix_ns))
        send_news(rank);
}

static bool receive(const struct rank *rank, struct notice *notice)
{
    errno = 0;
    return recv(rank->agent_socket, notice, sizeof *notice, 0) == sizeof *notice;
}

/* The agent may have stepped past an earlier run of the same name. */
static void accept_welcome(struct rank *rank, const struct notice *welcome)
{
    struct run *run = &rank->run;
    size_t out_length = strlen(run->folder) - strlen(run->name);
    snprintf(run->name, sizeof run->name, "%.*s", RUN_NAME_SIZE - 1, welcome->text);
    snprintf(run->folder + out_length, sizeof run->folder - out_length, "%s", run->name);
    memcpy(rank->agent.part, welcome->part, sizeof rank->agent.part);
}

static bool try_to_join(struct rank *rank)
{
    struct notice welcome;
    struct pollfd answer = {.fd = rank->agent_socket, .events = POLLIN};
    if (send_news(rank) < 0 || poll(&answer, 1, -1) < 0 || !receive(rank, &welcome))
        return false;
    accept_welcome(rank, &welcome);
    return true;
}

void link_join(struct rank *rank)
{
    /* An agent whose ranks have all ended may be closing just as we call. */
    enum { ATTEMPTS = 8 };
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        rank->agent_socket = agent_connect(&rank->agent, &rank->agent_pid);
        if (rank->agent_socket < 0 || try_to_join(rank))
            return;
        close(rank->agent_socket);
    }
    rank->agent_socket = -1;
}

static void obey(struct rank *rank, const struct notice *notice)
{
    switch (notice->kind) {
    case NOTICE_SAY:
        fprintf(stderr, "rankwise: %s\n", notice->text);
        break;
    case NOTICE_REPORT:
        rank->debugged.asked = true;
        break;
    case NOTICE_END:
        rank_begin_ending(rank, notice->signal, notice->status);
        break;
    case NOTICE_RELEASE:
        rank->released = notice->phase;
        if (notice->last && rank->agent_pid > 0)
            process_wait(rank->agent_pid);
        break;
    default:
        break;
    }
}

void link_hear(struct rank *rank)
{
    struct notice notice;
    while (receive(rank, &notice))
        obey(rank, &notice);
    if (errno == EAGAIN || rank->released == PHASE_ENDED)
        return;
    /* The agent was killed. The segments are still here, so another can take over, unless
     * the SIGKILL is for the whole job and has yet to reach us. */
    enum { PAUSE_MS = 200 };
    close(rank->agent_socket);
    poll(NULL, 0, PAUSE_MS);
    link_join(rank);
}
