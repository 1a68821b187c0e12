/* The node's ranks, as their supervisors describe them. */
#include "launch/agent/node.h"

#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "common/sigsafe/rank_list.h"
#include "rundir/live/pace.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

void member_notify(const struct member *member, const struct notice *notice)
{
    if (member->socket >= 0)
        send(member->socket, notice, sizeof *notice, MSG_NOSIGNAL);
}

void node_say(const struct node *node, const char *format, ...)
{
    struct notice notice = {.kind = NOTICE_SAY};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(notice.text, sizeof notice.text, format, arguments);
    va_end(arguments);
    EACH_MEMBER (node, member) {
        if (member->socket >= 0 && member->released != PHASE_ENDED) {
            member_notify(member, &notice);
            return;
        }
    }
}

static struct member *admit(struct node *node, int socket, int32_t rank)
{
    struct member *member = APPEND(node->members, node->member_count);
    for (; member > node->members && member[-1].news.rank > rank; member--)
        member[0] = member[-1];
    *member = (struct member){.socket = socket};

    struct notice welcome = {.kind = NOTICE_WELCOME};
    memcpy(welcome.part, node->settings.part, sizeof welcome.part);
    memcpy(welcome.text, node->settings.run.name, sizeof node->settings.run.name);
    member_notify(member, &welcome);
    return member;
}

static void note_end(struct node *node, struct member *member)
{
    member->ended_at = pace_now();
    member_thaw(member);
    node->unsaved = true;
}

void member_take_news(struct node *node, int socket, const struct rank_news *news, int segment_fd)
{
    struct member *member = NULL;
    EACH_MEMBER (node, known)
        if (known->socket == socket)
            member = known;

    if (!member || member->news.segment_serial != news->segment_serial) {
        struct segment *segment = segment_open(segment_fd);
        if (!segment)
            return;
        if (!member)
            member = admit(node, socket, news->rank);
        segment_close(member->segment);
        member->segment = segment;
        member->progress = (struct progress){0};
        if (member->stopped_at)
            member_write_stop(member);
    }
    bool ends = news->phase == PHASE_ENDED && member->news.phase != PHASE_ENDED;
    member->news = *news;
    if (ends)
        note_end(node, member);
}

/* A supervisor that goes without a word was killed, and its program dies with it. */
void member_lost(struct node *node, struct member *member)
{
    member->socket = -1;
    member->news.owes_report = false;
    if (member->news.phase == PHASE_ENDED)
        return;
    if (member_is_running(member)) {
        member_note_signal(node, member, SIGKILL, clock_ns(CLOCK_REALTIME));
        segment_end(member->segment, RANK_SIGNALLED, SIGKILL);
        member->news.status = 128 + SIGKILL;
    }
    member->news.phase = PHASE_ENDED;
    note_end(node, member);
}

bool member_is_running(const struct member *member)
{
    return __atomic_load_n(&member->segment->rank.state, __ATOMIC_ACQUIRE) == RANK_RUNNING;
}

bool node_has_ended(const struct node *node)
{
    EACH_MEMBER (node, member)
        if (member->news.phase != PHASE_ENDED)
            return false;
    return true;
}

/* Some launchers do not say, and then only MPI knows. */
int32_t node_job_ranks(const struct node *node)
{
    const struct rank_record *first = &node->members[0].segment->rank;
    return MAX(node->settings.placement.ranks, first->ranks < RANK_LIMIT ? first->ranks : 0);
}

int32_t node_count_in_job(const struct node *node)
{
    int32_t estimate = (node_job_ranks(node) - 1) / (int32_t)node->member_count + 1;
    return node->allocated_nodes > 0 ? (int32_t)MIN(estimate, node->allocated_nodes) : estimate;
}
