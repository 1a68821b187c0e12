/* Giving a run an order from outside it, and waiting for its nodes to act. */
#include "rundir/live/board.h"

#include "common/error.h"
#include "common/rankset.h"
#include "rundir/live/pace.h"
#include "rundir/records/handover.h"
#include "rundir/records/records_job.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

static int read_live(struct heartbeats *beats, const char *folder, struct error *err)
{
    if (heartbeats_read(beats, folder, err) < 0)
        return -1;
    return heartbeats_are_live(beats) ? 0 : error_set(err, "%s: the run has ended", folder);
}

/* An agent on this node need not wait for its next look at the orders: it takes an empty
 * connection as a hint, and closes it once it has acted. */
static void nudge_this_node(const struct heartbeats *beats)
{
    enum { TIMEOUT_MS = 2000 };
    struct utsname system;
    uname(&system);
    for (size_t i = 0; i < beats->count; i++) {
        const struct beat_node *node = beats->nodes[i];
        int fd = strcmp(node->host, system.nodename) == 0 ? handover_connect(node->socket) : -1;
        if (fd < 0)
            continue;
        shutdown(fd, SHUT_WR);
        poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, TIMEOUT_MS);
        close(fd);
    }
}

static bool owes_answer(const struct beat_node *node, int64_t request)
{
    return !node->over && node->answered < request;
}

/* With no REQUEST, they are to halt. */
static bool have_acted(const struct heartbeats *beats, int64_t request)
{
    if (!request)
        return heartbeats_are_halted(beats);
    for (size_t i = 0; i < beats->count; i++)
        if (owes_answer(beats->nodes[i], request) && !heartbeat_is_silent(beats->nodes[i]))
            return false;
    return !beats->unreadable;
}

static void await_nodes(struct heartbeats *beats, const char *folder, int64_t request)
{
    int32_t nodes = (int32_t)beats->count;
    double deadline = pace_now() + pace_answer_s(nodes);
    nudge_this_node(beats);
    struct error ignored;
    while (heartbeats_read(beats, folder, &ignored) == 0 && !have_acted(beats, request) &&
           pace_now() < deadline)
        poll(NULL, 0, (int)MAX(20, nodes * 2));
}

int live_ask_stacks(const char *folder, struct rankset *unanswered, struct error *err)
{
    struct heartbeats beats = {0};
    int64_t request = 0;
    int result = read_live(&beats, folder, err);
    if (result == 0 && orders_ask_stacks(folder, &request) < 0)
        result = error_system(err, "%s: cannot ask for stacks", folder);
    if (result == 0)
        await_nodes(&beats, folder, request);
    for (size_t i = 0; result == 0 && unanswered && i < beats.count; i++) {
        const struct beat_node *node = beats.nodes[i];
        for (uint32_t r = 0; owes_answer(node, request) && r < node->rank_count; r++)
            rankset_add(unanswered, node->ranks[r].rank);
    }
    heartbeats_clear(&beats);
    return result;
}

int live_interrupt(const char *folder, int signal, struct error *err)
{
    struct heartbeats beats = {0};
    int result = read_live(&beats, folder, err);
    if (result == 0) {
        uint32_t cause = signal == SIGKILL ? STOP_LAUNCHER : STOP_SIGNAL;
        if (orders_begin_stop(folder, &(struct stop_order){cause, signal, 0, 0}) == 0) {
            await_nodes(&beats, folder, 0);
            orders_end_stop(folder);
            nudge_this_node(&beats);
        } else if (errno != EEXIST) {
            result = error_system(err, "%s: cannot ask the nodes to stop the job", folder);
        }
    }
    heartbeats_clear(&beats);
    return result;
}
