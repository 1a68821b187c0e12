/* The supervisor's end of its connection to the agent. Every wait for the agent has a deadline. */
#include "launch/supervisor/rank.h"

#include "common/memory.h"
#include "launch/placement/launchers.h"
#include "launch/signals/helper.h"
#include "rundir/live/board.h"
#include "rundir/live/pace.h"
#include "rundir/records/handover.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static int send_news(struct rank *rank)
{
    const struct recording *recording = recordings_rank(&rank->recordings);
    rank->news.segment_serial = recording->serial;
    memcpy(&rank->news_sent, &rank->news, sizeof rank->news);
    return handover_send(rank->agent_socket, recording->fd, &rank->news, sizeof rank->news);
}

static void hang_up(struct rank *rank)
{
    close(rank->agent_socket);
    rank->agent_socket = -1;
}

static bool has_changed(const struct rank *rank)
{
    const struct rank_news *now = &rank->news, *sent = &rank->news_sent;
    return recordings_rank(&rank->recordings)->serial != sent->segment_serial ||
           now->phase != sent->phase || now->owes_report != sent->owes_report ||
           now->stop_unix_ns != sent->stop_unix_ns;
}

double link_send_news(struct rank *rank)
{
    const double REMINDER_S = 1;
    double now = pace_now();
    bool is_held = rank->released != rank->news.phase;
    if (rank->agent_socket < 0)
        return INFINITY;
    if (rank->news.phase != rank->news_sent.phase)
        rank->give_up_at = MAX(rank->give_up_at, now + AGENT_SILENCE_S);
    if (has_changed(rank) || (is_held && now >= rank->remind_at)) {
        send_news(rank);
        rank->remind_at = now + REMINDER_S;
    }
    if (is_held && now >= rank->give_up_at) {
        if (rank->agent_pid > 0 || rank->news.status)
            warnx("rank %d is ending before its profile is saved, because %s does not answer",
                  rank->news.rank, rank->run.folder);
        hang_up(rank);
        return INFINITY;
    }
    return is_held ? MIN(rank->remind_at, rank->give_up_at) : INFINITY;
}

/* The agent may have stepped past an earlier run of the same name. */
static void accept_welcome(struct rank *rank, const struct notice *welcome)
{
    struct run *run = &rank->run;
    snprintf(run->folder, sizeof run->folder, "%.*s", (int)sizeof run->folder - 1, welcome->text);
    snprintf(run->name, sizeof run->name, "%.*s", RUN_NAME_SIZE - 1, basename(welcome->text));
    memcpy(rank->agent.part, welcome->part, sizeof rank->agent.part);
    rank->news.is_rejoining = true;
}

/* Returns whether another agent is worth trying. */
static bool accept_refusal(struct rank *rank, const struct notice *refusal)
{
    hang_up(rank);
    if (refusal->kind == NOTICE_REPEAT)
        rank->agent.key = board_next_key(rank->agent.key);
    else
        rank->agent.overflow++;
    errno = ENOMEM;
    return refusal->kind == NOTICE_REPEAT || !refusal->last;
}

/* The program starts without a welcome if that is slow to come, which only a name that may be an
 * earlier run's is worth a long wait for. Returns false if another agent is to be tried. */
static bool try_to_join(struct rank *rank)
{
    const double TIMEOUT_S = rank->how->name_may_be_taken ? 20 : 2;
    struct notice answer;
    double deadline = pace_now() + TIMEOUT_S;
    if (send_news(rank) < 0 ||
        !helper_receive(rank->agent_socket, &answer, sizeof answer, TIMEOUT_S)) {
        if (pace_now() < deadline) /* An agent whose ranks have all ended closed as we called. */
            hang_up(rank);
        return rank->agent_socket >= 0;
    }
    if (answer.kind != NOTICE_WELCOME)
        return !accept_refusal(rank, &answer);
    accept_welcome(rank, &answer);
    return true;
}

void link_join(struct rank *rank)
{
    enum { ATTEMPTS = 1000, HANG_UPS = 8 };
    for (int attempt = 0, hang_ups = 0; attempt < ATTEMPTS && hang_ups < HANG_UPS; attempt++) {
        uint64_t tried = rank->agent.key + (uint64_t)rank->agent.overflow;
        rank->agent_socket = agent_connect(&rank->agent, &rank->agent_pid);
        if (rank->agent_socket < 0 || try_to_join(rank))
            return;
        hang_ups += tried == rank->agent.key + (uint64_t)rank->agent.overflow;
    }
}

/* Reaped here, it is not left for the launcher to find and kill. */
static void await_agents_exit(struct rank *rank)
{
    enum { TIMEOUT_MS = 1000 };
    if (rank->agent_pid > 0 && poll(&(struct pollfd){.fd = rank->agent_socket}, 1, TIMEOUT_MS) > 0)
        waitpid(rank->agent_pid, NULL, WNOHANG);
}

/* Where our words would carry off the end of the program's output, they go round the launcher. */
static void print(const struct rank *rank, const char *text)
{
    struct stat out, err;
    char *out_path = xasprintf("/proc/%d/fd/1", rank->launcher);
    char *err_path = xasprintf("/proc/%d/fd/2", rank->launcher);
    bool goes_round = launcher_mixes_unfinished_lines() && rank->news.phase == PHASE_ENDED &&
                      !rank->news.status && !rank->end_signal && stat(out_path, &out) == 0 &&
                      stat(err_path, &err) == 0 &&
                      (out.st_dev != err.st_dev || out.st_ino != err.st_ino);
    int fd = goes_round ? open(err_path, O_WRONLY | O_APPEND | O_NOCTTY | O_NONBLOCK) : -1;
    dprintf(fd < 0 ? STDERR_FILENO : fd, "%s", text);
    if (fd >= 0)
        close(fd);
    free(out_path);
    free(err_path);
}

static void obey(struct rank *rank, const struct notice *notice)
{
    rank->give_up_at = pace_now() + AGENT_SILENCE_S + notice->more_silence_s;
    switch ((enum notice_kind)notice->kind) {
    case NOTICE_WELCOME:
        accept_welcome(rank, notice);
        break;
    case NOTICE_NO_ROOM:
    case NOTICE_REPEAT:
        if (accept_refusal(rank, notice))
            link_join(rank);
        break;
    case NOTICE_ALIVE:
        break;
    case NOTICE_PRINT:
        print(rank, notice->text);
        break;
    case NOTICE_REPORT:
        rank->debugged.asked = true;
        break;
    case NOTICE_SIGNAL:
        sigaddset(&rank->received, notice->signal);
        if (rank->program)
            kill(rank->program, notice->signal);
        break;
    case NOTICE_END:
        rank_begin_ending(rank, notice->signal, notice->status);
        break;
    case NOTICE_RELEASE:
        rank->released = notice->phase;
        if (notice->last)
            await_agents_exit(rank);
        break;
    }
}

void link_hear(struct rank *rank)
{
    struct notice notice;
    ssize_t got = 0;
    /* An agent that exits with our reminder unread resets the connection, ahead of its notices. */
    while (rank->agent_socket >= 0 &&
           ((got = recv(rank->agent_socket, &notice, sizeof notice, 0)) > 0 ||
            (got < 0 && errno == ECONNRESET)))
        if (got == sizeof notice)
            obey(rank, &notice);
    if (rank->agent_socket < 0 || (got < 0 && errno == EAGAIN) || rank->released == PHASE_ENDED)
        return;
    /* The agent was killed. The segments are still here, so another can take over, unless the
     * SIGKILL is for the whole job and has yet to reach us. */
    enum { PAUSE_MS = 200 };
    hang_up(rank);
    poll(NULL, 0, PAUSE_MS);
    link_join(rank);
}
