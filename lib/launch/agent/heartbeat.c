/* The node's heartbeat. */
#include "launch/agent/node.h"

#include "common/memory.h"
#include "rundir/live/pace.h"

#include <stdlib.h>
#include <string.h>

struct beat_node *node_describe(struct node *node)
{
    struct beat_node *beat = xcalloc(1, sizeof *beat + node->member_count * sizeof *beat->ranks);
    *beat = (struct beat_node){.serial = node->beat_serial,
                               .slurm_job = node->settings.placement.job,
                               .answered = node->orders.stacks_wanted,
                               .job_ranks = node_job_ranks(node),
                               .period_s = (float)pace_heartbeat_s(node_agents_in_job(node),
                                                                   node->settings.hang_timeout_s),
                               .halted = node->state >= NODE_RECORDED,
                               .over = node_has_ended(node) && !node->unsaved};
    memcpy(beat->host, node->members[0].segment->rank.host, sizeof beat->host);
    memcpy(beat->socket, node->socket_name, sizeof beat->socket);
    EACH_MEMBER (node, member) {
        if (!member->progress.beat.pid || !member_is_running(member))
            progress_measure(&member->progress, member->segment, 0, 0);
        member->progress.beat.rank = member->news.rank;
        beat->ranks[beat->rank_count++] = member->progress.beat;
    }
    return beat;
}

void node_publish(struct node *node)
{
    struct beat_node *beat = node_describe(node);
    if (node->has_folder)
        heartbeat_write(beat, node->settings.run.folder, node->settings.part);
    node->published_at = pace_now();
    free(beat);
}
