/* Ranks joining the agent, and leaving it. */
#include "launch/agent/node.h"

#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "rundir/live/pace.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

static bool has_run_before(const struct node *node, int32_t rank)
{
    EACH_MEMBER (node, member)
        if (member->news.rank == rank)
            return true;
    for (size_t n = 0; n < node->earlier_ranks.count; n++)
        for (uint32_t i = 0; i < node->earlier_ranks.nodes[n]->rank_count; i++)
            if (node->earlier_ranks.nodes[n]->ranks[i].rank == rank)
                return true;
    return false;
}

/* A `ulimit -v` that suits one rank binds the agent too, which maps the tables of all. */
static bool has_room_to_grow(const struct node *node)
{
    size_t size = (16 + 2 * node->member_count) << 20;
    void *room = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room != MAP_FAILED && munmap(room, size) == 0;
}

static void refuse(const struct node *node, int socket, enum notice_kind why)
{
    member_notify(&(struct member){.socket = socket},
                  &(struct notice){.kind = why, .last = !node->member_count});
}

static struct member *admit(struct node *node, int socket, const struct rank_news *news,
                            int segment_fd)
{
    /* Under a launcher that we do not know, all are rank 0 until MPI starts. */
    bool is_numbered = node->settings.placement.launched;
    if (is_numbered && !news->is_rejoining &&
        (node->is_second_start || has_run_before(node, news->rank))) {
        refuse(node, socket, NOTICE_REPEAT);
        return NULL;
    }
    struct segment *segment = has_room_to_grow(node) ? segment_open(segment_fd) : NULL;
    if (!segment) {
        refuse(node, socket, NOTICE_NO_ROOM);
        return NULL;
    }
    struct member *member = APPEND(node->members, node->member_count);
    for (; member > node->members && member[-1].news.rank > news->rank; member--)
        member[0] = member[-1];
    *member = (struct member){.socket = socket, .segment = segment};
    member->news.segment_serial = news->segment_serial;

    struct notice welcome = {.kind = NOTICE_WELCOME};
    memcpy(welcome.part, node->settings.part, sizeof welcome.part);
    snprintf(welcome.text, sizeof welcome.text, "%s", node->settings.run.folder);
    member_notify(member, &welcome);
    return member;
}

static void replace_segment(struct member *member, int segment_fd)
{
    struct segment *segment = segment_open(segment_fd);
    if (!segment)
        return;
    segment_close(member->segment);
    member->segment = segment;
    member->progress = (struct progress){0};
    if (member->stopped_at)
        member_write_stop(member);
}

static void note_end(struct node *node, struct member *member)
{
    member->ended_at = pace_now();
    member_thaw(member);
    node->unsaved = true;
}

void member_take_news(struct node *node, int socket, const struct rank_news *news, int segment_fd)
{
    const double SILENCE_S_A_NODE = 0.02; /* They all save at once. */
    struct member *member = NULL;
    EACH_MEMBER (node, known)
        if (known->socket == socket)
            member = known;
    if (!member && !(member = admit(node, socket, news, segment_fd)))
        return;
    if (member->news.segment_serial != news->segment_serial)
        replace_segment(member, segment_fd);
    bool ends = news->phase == PHASE_ENDED && member->news.phase != PHASE_ENDED;
    member->news = *news;
    if (ends)
        note_end(node, member);
    if (news->phase != PHASE_RUNNING)
        member_notify(member,
                      &(struct notice){.kind = NOTICE_ALIVE,
                                       .more_silence_s =
                                           (float)(node_count_in_launch(node) * SILENCE_S_A_NODE)});
}

/* A supervisor that goes without a word was killed, and its program dies with it. */
void member_lost(struct node *node, struct member *member)
{
    member->socket = -1;
    member->news.owes_report = false;
    if (member->news.phase == PHASE_ENDED)
        return;
    const struct rank_record *record = &member->segment->rank;
    if (member_is_running(member)) {
        member_note_signal(node, member, SIGKILL, clock_ns(CLOCK_REALTIME));
        segment_end(member->segment, RANK_SIGNALLED, SIGKILL);
        member->news.status = 128 + SIGKILL;
    } else if (record->state == RANK_SIGNALLED && record->status == SIGTERM) {
        /* The launcher's SIGKILL came before the supervisor could tell us of its SIGTERM. */
        member_note_signal(node, member, SIGTERM, clock_ns(CLOCK_REALTIME));
    }
    member->news.phase = PHASE_ENDED;
    note_end(node, member);
}
