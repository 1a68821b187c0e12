/* The agent's loop: hear the supervisors, act, and do what is due. */
#include "launch/agent/node.h"

#include "common/memory.h"
#include "launch/slurm/allocation.h"
#include "rundir/live/pace.h"
#include "rundir/records/handover.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* The listener comes first, and then every open connection. */
struct sockets {
    struct pollfd *all;
    size_t count;
    int *nudges; /* connections that closed without a word, which live_ask_stacks makes */
    size_t nudge_count;
};

static void add_socket(struct sockets *sockets, int fd)
{
    sockets->all = xreallocarray(sockets->all, sockets->count + 1, sizeof *sockets->all);
    sockets->all[sockets->count++] = (struct pollfd){fd, POLLIN, POLLIN};
}

/* Returns false once the other end has closed. */
static bool hear(struct node *node, int socket)
{
    struct rank_news news;
    for (int fd; (fd = handover_receive(socket, &news, sizeof news)) >= 0; close(fd))
        member_take_news(node, socket, &news, fd);
    return errno == EAGAIN;
}

static void hang_up(struct node *node, struct sockets *sockets, int socket)
{
    EACH_MEMBER (node, member) {
        if (member->socket == socket) {
            member_lost(node, member);
            close(socket);
            return;
        }
    }
    sockets->nudges = xreallocarray(sockets->nudges, sockets->nudge_count + 1, sizeof socket);
    sockets->nudges[sockets->nudge_count++] = socket;
    node->orders_read_at = 0;
}

static void listen_until(struct node *node, struct sockets *sockets, double deadline)
{
    poll(sockets->all, sockets->count, pace_timeout_ms(deadline));
    for (int fd; sockets->all[0].revents && (fd = handover_accept(sockets->all[0].fd)) >= 0;)
        add_socket(sockets, fd);
    for (size_t i = sockets->count - 1; i > 0; i--) {
        if (sockets->all[i].revents && !hear(node, sockets->all[i].fd)) {
            hang_up(node, sockets, sockets->all[i].fd);
            sockets->all[i] = sockets->all[--sockets->count];
        }
    }
}

static double orders_due(const struct node *node)
{
    enum { FEW_AGENTS = 16, HURRY = 8 };
    int32_t agents = node_agents_in_job(node);
    bool hurried = node->stop.cause && node->state != NODE_ENDING && agents <= FEW_AGENTS;
    return node->orders_read_at
               ? node->orders_read_at + pace_orders_s(agents) / (hurried ? HURRY : 1)
               : 0;
}

static double watch_due(const struct node *node)
{
    double period_s = node_watch_period_s(node);
    return node->watched_at ? pace_in_step(node->watched_at + period_s / 4, period_s) : 0;
}

/* Nodes start together, so the first save is put off by the node's place in the job. */
static double save_due(const struct node *node)
{
    double period_s = pace_save_s(node_agents_in_job(node), node_profile_bytes(node),
                                  node->saved_at - node->started_at);
    double place = (double)node->members[0].news.rank / node_job_ranks(node);
    return node->saved_at ? node->saved_at + period_s
                          : node->started_at + MAX(1 + place * period_s, node->neighbours / 10.0);
}

/* A job may run a thousand small launches at once. Their agents count each other by their sockets,
 * and share the job's allowance of file operations. */
static void count_neighbours(struct node *node, const char *prefix)
{
    const double FIRST_S = 0.2, PERIOD_S = 20;
    double now = pace_now(), age_s = now - node->started_at;
    if (age_s < FIRST_S || now - node->counted_at < MIN(age_s / 2, PERIOD_S))
        return;
    node->counted_at = now;
    node->neighbours = 0;
    FILE *sockets = fopen("/proc/net/unix", "re");
    static const char LISTENING[] = " 00010000 ";
    for (char line[256]; sockets && fgets(line, sizeof line, sockets);)
        node->neighbours += strstr(line, LISTENING) && strstr(line, prefix);
    if (sockets)
        fclose(sockets);
}

static double do_what_is_due(struct node *node)
{
    if (pace_now() >= orders_due(node))
        node_read_orders(node);
    if (pace_now() >= watch_due(node))
        node_watch(node);
    if (pace_now() >= save_due(node)) {
        node_save(node, true);
        node->saved_at = pace_now();
    }
    if (pace_now() >= node->collect_at) {
        node->collect_at = INFINITY;
        node_save(node, false);
        node_collect(node);
    }
    double limits_due = fmin(node_watch_memory(node), node_watch_time_limit(node));
    double settle_due = node_settle(node);
    return MIN(MIN(MIN(settle_due, node->collect_at), orders_due(node)),
               MIN(MIN(watch_due(node), save_due(node)), limits_due));
}

static bool is_done(const struct node *node)
{
    return node_has_ended(node) && (!node->stop.cause || node->state == NODE_ENDING);
}

static void finish(struct node *node, int listener)
{
    if (node->unsaved)
        node_save(node, false);
    node_publish(node);
    close(listener);
    node_conclude(node);
    EACH_MEMBER (node, member)
        member_notify(member,
                      &(struct notice){.kind = NOTICE_RELEASE, .phase = PHASE_ENDED, .last = true});
}

void agent_run(const struct agent_settings *settings, const char *name, const char *prefix,
               int listener)
{
    static struct node node;
    node.settings = *settings;
    snprintf(node.socket_name, sizeof node.socket_name, "%s", name);
    node.started_at = pace_now();
    node.allocated_nodes = slurm_job_nodes();
    node.collect_at = INFINITY;
    node_open_folder(&node);

    static struct sockets sockets;
    add_socket(&sockets, listener);
    double deadline = node.started_at;
    do {
        listen_until(&node, &sockets, deadline);
        count_neighbours(&node, prefix);
        deadline = node.member_count ? do_what_is_due(&node) : pace_now() + 1;
        while (sockets.nudge_count)
            close(sockets.nudges[--sockets.nudge_count]);
    } while (node.member_count ? !is_done(&node) : sockets.count > 1);
    if (node.member_count)
        finish(&node, listener);
    _exit(EXIT_SUCCESS);
}
