/* The node's ranks, as their supervisors describe them. */
#include "launch/agent/node.h"

#include "common/memory.h"
#include "common/sigsafe/rank_list.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>

void member_notify(const struct member *member, const struct notice *notice)
{
    if (member->socket >= 0)
        send(member->socket, notice, sizeof *notice, MSG_NOSIGNAL);
}

void node_excuse_silence(const struct node *node, double more_s)
{
    EACH_MEMBER (node, member)
        member_notify(member,
                      &(struct notice){.kind = NOTICE_ALIVE, .more_silence_s = (float)more_s});
}

void node_print(const struct node *node, const char *text)
{
    const struct member *speaker = NULL;
    EACH_MEMBER (node, member)
        if (!speaker && member->socket >= 0 && member->released != PHASE_ENDED)
            speaker = member;
    for (struct notice notice = {.kind = NOTICE_PRINT}; speaker && *text;
         text += strlen(notice.text)) {
        snprintf(notice.text, sizeof notice.text, "%s", text);
        member_notify(speaker, &notice);
    }
}

void node_say(const struct node *node, const char *format, ...)
{
    char text[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    char *line = xasprintf("rankwise: %s\n", text);
    node_print(node, line);
    free(line);
}

void member_write_stop(struct member *member)
{
    struct segment *segment = member->segment;
    struct stop_record *record = segment_count(segment, TABLE_stop) ? SEGMENT_RECORDS(segment, stop)
                                                                    : SEGMENT_ADD(segment, stop);
    if (record)
        *record = member->stop;
}

bool node_has_watch(const struct node *node)
{
    return node->members[0].news.rank == 0 || node->took_watch;
}

bool member_is_running(const struct member *member)
{
    segment_check(member->segment);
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
    segment_check(node->members[0].segment);
    const struct rank_record *first = &node->members[0].segment->rank;
    return MAX(node->settings.placement.ranks, first->ranks < RANK_LIMIT ? first->ranks : 0);
}

int32_t node_count_in_launch(const struct node *node)
{
    int32_t estimate = (node_job_ranks(node) - 1) / (int32_t)node->member_count + 1;
    return node->allocated_nodes > 0 ? (int32_t)MIN(estimate, node->allocated_nodes) : estimate;
}

/* The job's other nodes are taken to be as busy as this one. */
int32_t node_agents_in_job(const struct node *node)
{
    return MAX(node_count_in_launch(node), node->allocated_nodes) * MAX(node->neighbours, 1);
}
