/* The writer's process. */
#include "launch/driver/writer_protocol.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/sigsafe/folder.h"
#include "launch/agent/collect.h"
#include "rundir/folder/access.h"
#include "rundir/live/board.h"
#include "rundir/live/pace.h"

#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

struct server {
    int socket;
    struct writer_settings settings;
    struct run run; /* of the launcher's latest start */
    uint64_t key;   /* and its key */
    bool has_folder;
    int log;
    size_t logged;
    int stop_signal;
    int idle_looks;
};

static void reply(const struct server *server, const struct reply *message)
{
    send(server->socket, message, sizeof *message, MSG_NOSIGNAL);
}

static void open_log(struct server *server)
{
    server->log = run_file_create(server->settings.run.folder, RUNFILE_OUTPUT, O_WRONLY | O_APPEND);
    server->logged = 0;
}

static int rename_log(const char *from_folder, const char *to_folder, const char *ending)
{
    char *from = xasprintf("%s/" RUNFILE_OUTPUT, from_folder);
    char *to = xasprintf("%s/" RUNFILE_OUTPUT "%s", to_folder, ending);
    int result = rename(from, to);
    free(from);
    free(to);
    return result;
}

/* A log that reaches the limit becomes output.log.1, so at most twice as much is ever kept. */
static void keep_output(struct server *server, const char *bytes, size_t size)
{
    enum { LIMIT = 16 << 20 };
    struct run *run = &server->settings.run;
    if (server->logged >= LIMIT) {
        close(server->log);
        board_restore(run, server->settings.key);
        rename_log(run->folder, run->folder, ".1");
        server->log = -1;
    }
    if (server->log < 0 && server->has_folder)
        open_log(server);
    if (server->log >= 0 && write_all(server->log, bytes, size) == 0)
        server->logged += size;
}

static const char *current_folder(struct server *server)
{
    if (server->has_folder)
        board_restore(&server->settings.run, server->settings.key);
    server->run = server->settings.run;
    server->key = board_find_last_start(&server->run, server->settings.key);
    return server->run.folder;
}

/* This waits for the nodes, and output must be taken meanwhile. */
static void order_stop(struct server *server, int signal)
{
    struct error ignored;
    server->stop_signal = signal;
    const char *folder = current_folder(server);
    pid_t child = fork();
    if (child < 0 || (child == 0 && live_interrupt(folder, signal, &ignored) < 0))
        reply(server, &(struct reply){.kind = REPLY_CANNOT_ORDER});
    if (child == 0)
        _exit(EXIT_SUCCESS);
}

static bool is_stopped_and_over(const char *folder, uint64_t key)
{
    struct orders orders;
    struct heartbeats beats = {0};
    struct error ignored;
    bool over = orders_read(folder, &orders) == 0 && orders.stop.cause &&
                orders_read_trusted(folder, key, &orders) == 0 &&
                heartbeats_read(&beats, folder, &ignored) == 0 && heartbeats_are_whole(&beats) &&
                !heartbeats_are_live(&beats);
    heartbeats_clear(&beats);
    return over;
}

static const double LOOK_PERIOD_S = 1;

/* Open MPI 4's mpirun can deadlock as it exits, if a rank was ended inside MPI_Finalize. It is then
 * deaf to SIGTERM, and would hold the allocation for ever. */
static void look_for_hung_launcher(struct server *server)
{
    const double TIMEOUT_S = 3;
    const char *folder = server->idle_looks ? current_folder(server) : server->run.folder;
    server->idle_looks = is_stopped_and_over(folder, server->key) ? server->idle_looks + 1 : 0;
    if (server->idle_looks * LOOK_PERIOD_S > TIMEOUT_S)
        reply(server, &(struct reply){.kind = REPLY_LAUNCHER_HANGS});
}

/* When a launcher kills its ranks outright, their agents are still saving as it exits. */
static bool await_agents(const char *folder)
{
    enum { PAUSE_MS = 10 };
    struct heartbeats beats = {0};
    struct error ignored;
    double deadline = pace_now() + AGENTS_TIMEOUT_S;
    while (heartbeats_read(&beats, folder, &ignored) == 0 && heartbeats_are_live(&beats) &&
           pace_now() < deadline)
        poll(NULL, 0, PAUSE_MS * (int)beats.count);
    bool ended = !heartbeats_are_live(&beats);
    heartbeats_clear(&beats);
    return ended;
}

/* A launcher that kills the ranks may report its own signal, and not why the job ended. */
static int settle_status(const struct server *server, int status)
{
    struct orders orders;
    if (orders_read_trusted(server->run.folder, server->key, &orders) == 0 && orders.stop.status)
        return orders.stop.status;
    return server->stop_signal && server->stop_signal != SIGKILL && (status == 1 || status > 128)
               ? 128 + server->stop_signal
               : status;
}

static void record_status(const char *folder, int status)
{
    int fd = run_file_create(folder, RUNFILE_EXIT_STATUS, O_WRONLY | O_TRUNC);
    if (fd >= 0) {
        dprintf(fd, "%d\n", status);
        close(fd);
    }
}

static void finish(struct server *server, int status)
{
    struct error ignored;
    const char *folder = current_folder(server);
    if (strcmp(folder, server->settings.run.folder) != 0)
        rename_log(server->settings.run.folder, folder, "");
    /* A launcher that crashes leaves its ranks running. If instead the agents were killed with the
     * ranks, as by OOMKillStep, this waits for an answer that never comes. */
    if (!await_agents(folder) && status) {
        reply(server, &(struct reply){.kind = REPLY_WAITING});
        if (live_interrupt(folder, SIGKILL, &ignored) == 0)
            await_agents(folder);
    }
    status = settle_status(server, status);
    record_status(folder, status);
    reply(server, &(struct reply){.kind = REPLY_STATUS, .number = status});
    if (!server->has_folder || !server->settings.collects)
        return;
    char *text = run_collect_job(folder, status, COLLECT_TIMEOUT_S);
    struct reply piece = {.kind = REPLY_TEXT};
    for (const char *rest = text; *rest; rest += strlen(piece.text)) {
        snprintf(piece.text, sizeof piece.text, "%s", rest);
        reply(server, &piece);
    }
    free(text);
}

static bool serve_one(struct server *server)
{
    static struct {
        struct request request;
        char bytes[WRITER_LARGEST_OUTPUT];
    } message;
    ssize_t got = recv(server->socket, &message, sizeof message, 0);
    if (got < (ssize_t)sizeof message.request)
        return false;
    switch (message.request.kind) {
    case ASK_LOG:
        keep_output(server, message.bytes, (size_t)got - sizeof message.request);
        break;
    case ASK_STOP:
        order_stop(server, message.request.number);
        break;
    case ASK_SIGNAL:
        orders_send_user_signal(current_folder(server), message.request.number);
        break;
    case ASK_FINISH:
        finish(server, message.request.number);
        return false;
    }
    return true;
}

void writer_serve(int socket, const struct writer_settings *settings)
{
    static struct server server;
    struct error ignored;
    server =
        (struct server){.socket = socket, .settings = *settings, .key = settings->key, .log = -1};
    /* If this fails the job still runs, and the agents say why nothing is saved. */
    server.has_folder = board_claim(&server.settings.run, settings->key, &ignored) == 0;
    server.run = server.settings.run;
    reply(&server,
          &(struct reply){.kind = REPLY_CLAIMED, .number = server.has_folder, .run = server.run});
    struct pollfd request = {.fd = socket, .events = POLLIN};
    for (bool more = true; more;) {
        double look_at = settings->launcher_may_hang ? pace_now() + LOOK_PERIOD_S : INFINITY;
        if (poll(&request, 1, pace_timeout_ms(look_at)) == 0)
            look_for_hung_launcher(&server);
        else
            more = serve_one(&server);
    }
    _exit(EXIT_SUCCESS);
}
