/* The watch that one node keeps over all the heartbeats. */
#include "launch/agent/node.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/rankset.h"
#include "common/text.h"
#include "rundir/live/pace.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

enum { EXIT_HUNG = 124 }; /* as timeout(1) */
static const double LONGEST_UNASKED_S = 10;

double node_watch_period_s(const struct node *node)
{
    return pace_heartbeat_s(node_count_in_launch(node), node->settings.hang_timeout_s);
}

/* "ranks 0-2 wait in MPI; rank 3 does not" */
static char *describe_stall(const struct heartbeats *beats)
{
    struct rankset waiting = {0}, outside = {0};
    for (size_t n = 0; n < beats->count; n++) {
        for (uint32_t i = 0; i < beats->nodes[n]->rank_count; i++) {
            const struct beat_rank *rank = &beats->nodes[n]->ranks[i];
            if (rank->state < BEAT_EXITED)
                rankset_add(rank->waiting_s > 0 ? &waiting : &outside, rank->rank);
        }
    }
    char *in = rankset_phrase(&waiting), *out = rankset_phrase(&outside);
    char *text = outside.range_count ? xasprintf("%s waiting in MPI, %s outside it", in, out)
                                     : xasprintf("%s waiting in MPI", in);
    free(in);
    free(out);
    rankset_clear(&waiting);
    rankset_clear(&outside);
    return text;
}

static void act_on_stall(struct node *node, const struct heartbeats *beats, double stall_s)
{
    const struct agent_settings *settings = &node->settings;
    bool hung = settings->hang_timeout_s && stall_s >= settings->hang_timeout_s;
    if (stall_s == 0)
        node->watchdog.noted_s = 0;
    if (!hung && stall_s < MAX(settings->stall_note_s, 4 * node->watchdog.noted_s))
        return;
    node->watchdog.noted_s = stall_s;
    char *ranks = describe_stall(beats);
    node_say(node, "the job has stalled: no rank has made progress for %s (%s). %s %s",
             text_seconds(stall_s).text, ranks,
             hung ? "Ending the job; the stacks are in"
                  : "The job is left running; to see where its ranks are, run: pause-ranks",
             settings->run.folder);
    free(ranks);
    int64_t request;
    if (hung)
        node_order_stop(node, (struct stop_order){STOP_WATCHDOG, SIGTERM, EXIT_HUNG, 0});
    else if (node->has_folder)
        orders_ask_stacks(settings->run.folder, &request);
}

/* The shortest that is acted on. */
static double shortest_stall_s(const struct node *node)
{
    const struct agent_settings *settings = &node->settings;
    return settings->hang_timeout_s ? MIN(settings->hang_timeout_s, settings->stall_note_s)
                                    : settings->stall_note_s;
}

static bool try_to_take_watch(struct node *node)
{
    node->took_watch = node->watch_is_offered && watch_take_over(node->settings.run.folder);
    node->watch_is_offered = false;
    return node->took_watch;
}

static void keep_watch(struct node *node, struct beat_node *own)
{
    const struct agent_settings *settings = &node->settings;

    /* While this node is busy the job is not stuck, and the others' files need not be read. */
    if (watchdog_quiet_s(own) < shortest_stall_s(node) - 2 * node_watch_period_s(node)) {
        node->watchdog.noted_s = 0;
        return;
    }
    if (!node_has_watch(node) && !try_to_take_watch(node))
        return;
    struct heartbeats alone = {.nodes = &own, .count = 1}, all = {0};
    struct error ignored;
    const struct heartbeats *beats = heartbeats_are_whole(&alone) ? &alone : &all;
    if (beats == &alone || heartbeats_read(&all, settings->run.folder, &ignored) == 0)
        act_on_stall(node, beats, watchdog_look(&node->watchdog, beats, pace_now()));
    heartbeats_clear(&all);
}

/* Without the runtime we cannot see progress, and a debugger may take minutes to start. */
static bool can_be_judged(const struct member *member)
{
    return member->segment->rank.flags & (member->news.debugged ? RANK_MPI_STARTED : RANK_RECORDED);
}

void node_watch(struct node *node)
{
    double now = pace_now(), period_s = node_watch_period_s(node);
    /* Time for which the agent itself was suspended says nothing about the ranks. */
    double elapsed_s = node->watched_at ? MIN(now - node->watched_at, 2 * period_s) : 0;
    node->watched_at = now;
    EACH_MEMBER (node, member)
        progress_measure(&member->progress, member->segment, can_be_judged(member) ? elapsed_s : 0,
                         MIN(LONGEST_UNASKED_S, shortest_stall_s(node) / 4));
    node->beat_serial++;
    /* Half a period early, so that it is not put off for a whole one by a hair. */
    double allowed_s = pace_heartbeat_s(node_agents_in_job(node), node->settings.hang_timeout_s);
    if (!node->published_at || now - node->published_at > allowed_s - period_s / 2)
        node_publish(node);
    node_keep_scripts(node);
    struct beat_node *beat = node_describe(node);
    if (!node->stop.cause) {
        node_tell_of_exception(node);
        keep_watch(node, beat);
    }
    free(beat);
}
