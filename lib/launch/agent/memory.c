/* Watching the node's memory limit. The kernel may kill all of a step at once, and this agent with
 * it, so the profile has to be saved on the way up. */
#include "launch/agent/node.h"

#include "common/sigsafe/clock.h"
#include "common/text.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/queue.h"
#include "rundir/live/pace.h"
#include "rundir/records/heap_times.h"
#include "rundir/records/view.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

static const double SOONEST_S = 0.02, CALM_S = 0.2, LATEST_S = 2, FIRST_LOOK_S = 0.1;

/* Version 1 counts a kill only in the victim's own cgroup, and each task may have one. */
static void find_limits(struct node *node)
{
    EACH_MEMBER (node, member) {
        char pid[16];
        if (member->limit.bytes || !member_is_running(member))
            continue;
        snprintf(pid, sizeof pid, "%d", member->segment->rank.pid);
        member->limit = memory_limit_find("/proc", pid);
        if (!node->memory.limit.bytes)
            node->memory.limit = member->limit;
    }
}

static double trend_of(const struct member *member)
{
    enum { LEAST_RISE = 4 << 20 };
    struct view view;
    view_segment(&view, member->segment);
    const struct heap_record *heap = VIEW_GET(&view, heap, 1);
    if (!heap || view.rank.state != RANK_RUNNING)
        return 0;
    struct growth_times times;
    heap_times_read(&times, heap);
    double resident[HEAP_POINTS];
    for (size_t i = 0; i < times.count; i++)
        resident[i] = heap->resident_kib[i] * 1024.0;
    struct growth growth = growth_of(&times, resident);
    if (!times.count || !(growth.per_s > 0) ||
        resident[growth.last] - resident[growth.middle] < LEAST_RISE ||
        times.active_s[times.count - 1] - times.active_s[growth.last] > growth.lasted_s / 4)
        return 0;
    /* Filling what was allocated long ago comes to an end by itself. */
    uint32_t live_kib = heap->live_kib[growth.last];
    bool is_filling = live_kib > heap->resident_kib[growth.last] &&
                      live_kib - heap->live_kib[growth.middle] * 1.0 <
                          (resident[growth.last] - resident[growth.middle]) / 1024 / 4;
    return is_filling ? 0 : growth.per_s;
}

/* A trend is followed only a little further than it has been seen, since start-up ends. */
static bool is_within_sight(double left_s, double age_s)
{
    const double YOUNGEST_S = 5;
    return age_s > YOUNGEST_S && left_s < age_s * fmax(2, age_s / 30);
}

static void warn_of_growth(struct node *node, double room_bytes)
{
    enum { ASKING_S = 9 };
    const struct member *fastest = NULL;
    double rate = 0;
    EACH_MEMBER (node, member) {
        double own = member->progress.beat.memory_trend = (float)trend_of(member);
        rate += own;
        if (own > (fastest ? fastest->progress.beat.memory_trend : 0))
            fastest = member;
    }
    double now = pace_now(), left_s = room_bytes / rate;
    if (!fastest || node->memory.warned || !is_within_sight(left_s, now - node->started_at))
        return;
    if (!node->memory.job_ends_at) {
        node_excuse_silence(node, ASKING_S);
        node->memory.job_ends_at = now + slurm_seconds_left(slurm_own_job());
    }
    if (now + left_s > node->memory.job_ends_at)
        return;
    node->memory.warned = true;
    if (node->has_folder && board_claim_memory_note(node->settings.run.folder))
        node_say(node,
                 "memory use on %s is growing by %s a second, fastest on rank %d. At that rate it "
                 "will reach the limit of %s in about %s. To see which line holds the memory, run: "
                 "merge-profiles --show heap %s",
                 fastest->segment->rank.host, text_bytes(rate).text, fastest->news.rank,
                 text_bytes((double)node->memory.limit.bytes).text, text_seconds(left_s).text,
                 node->settings.run.folder);
}

/* Returns how long it is safe to look away for. */
static double look(struct node *node, double now)
{
    const double FASTEST_BYTES_PER_S = 4e9, STEADY_FOR_S = 5;
    struct memory_watch *watch = &node->memory;
    find_limits(node);
    struct memory_limit_record seen = memory_limit_read(&watch->limit, "/proc");
    if (!seen.limit_bytes)
        return LATEST_S;
    seen.ticks = clock_ticks();
    double limit = (double)seen.limit_bytes, room = fmax(limit - (double)seen.used_bytes, 0);
    if ((double)seen.used_bytes > (double)watch->fullest.used_bytes + limit / 1000)
        watch->grew_at = now;
    if (seen.used_bytes >= watch->fullest.used_bytes)
        watch->fullest = seen;
    /* A few saves in all, at ever smaller steps. */
    if (room < (watch->saved_room ? watch->saved_room * 0.6 : limit / 2) &&
        (!watch->saved_room || watch->saved_room > limit / 100)) {
        watch->saved_room = fmax(room, 1);
        node_save(node, false);
    }
    warn_of_growth(node, room);
    double soonest_s = now - watch->grew_at > STEADY_FOR_S ? CALM_S : SOONEST_S;
    return fmin(fmax(room / FASTEST_BYTES_PER_S / (double)node->member_count, soonest_s), LATEST_S);
}

double node_watch_memory(struct node *node)
{
    double now = pace_now();
    if (!node->memory.due)
        node->memory.due = node->started_at + FIRST_LOOK_S;
    if (now >= node->memory.due)
        node->memory.due = now + (node_has_ended(node) ? LATEST_S : look(node, now));
    return node->memory.due;
}
