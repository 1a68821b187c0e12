/* Whether a rank is at work, stuck in MPI or outside it, and which thread speaks for it. */
#include "analysis/hang/hang_waits.h"

#include "analysis/verdict/threads.h"
#include "rundir/records/mpi_calls.h"

#include <math.h>

/* Any snapshot of a healthy job finds ranks waiting. A wait means something only if it is long
 * beside the run, and beside every earlier wait at SITE, or if the watchdog has found it so. */
static double patience_s(const struct view *view, uint64_t site)
{
    const double least_s = 0.2, most_s = 60, share_of_run = 0.02;
    const struct stop_record *stop = VIEW_GET(view, stop, 1);
    if (stop && stop->cause == STOP_WATCHDOG)
        return least_s / 4;
    double seconds = fmax(least_s, fmin(most_s, share_of_run * view_wall_seconds(view)));
    VIEW_EACH (view, mpi, earlier) {
        if (site && earlier->site == site)
            seconds = fmax(seconds, 2 * view_seconds(view, earlier->longest_ticks));
    }
    return seconds;
}

static struct stance judge_thread(const struct view *view, const struct activity_record *activity)
{
    struct stance stance = {.activity = activity,
                            .seconds = view_seconds_since(view, activity->entered)};
    double polled_for_s = view_seconds_since(view, activity->polling_since);
    bool in_poll = mpi_call_info(activity->current.call)->traits & IS_POLL;
    /* A loop that sleeps between its polls is mostly outside MPI, but never for long. */
    bool between_polls =
        !activity->current.call && view_seconds_since(view, activity->polled_at) < polled_for_s / 2;
    if (activity->polled.call && (in_poll || between_polls)) {
        stance.operation = &activity->polled;
        stance.seconds = polled_for_s;
    } else if (activity->current.call) {
        stance.operation = &activity->current;
    }
    if (stance.operation && stance.operation->call == CALL_Finalize)
        stance.posture = POSTURE_FINALIZING;
    else if (stance.seconds < patience_s(view, stance.operation ? stance.operation->site : 0))
        stance.posture = POSTURE_AT_WORK;
    else
        stance.posture = stance.operation ? POSTURE_STUCK : POSTURE_OUTSIDE;
    return stance;
}

/* A thread that serves whoever calls may wait for ever in a healthy job. */
static bool only_listens(struct symbols *symbols, const struct view *view,
                         const struct stance *stance)
{
    if (stance->posture != POSTURE_STUCK || stance->operation->peer != PEER_ANY)
        return false;
    const struct stack_record *telling = thread_telling_stack(symbols, view);
    return stance->activity->thread != (telling ? telling->thread : 1);
}

struct stance stance_of_rank(struct symbols *symbols, const struct view *view)
{
    static const int weights[] = {[POSTURE_OUTSIDE] = 1,
                                  [POSTURE_STUCK] = 2,
                                  [POSTURE_FINALIZING] = 3,
                                  [POSTURE_AT_WORK] = 4};
    static const struct activity_record nobody;
    struct stance chosen = {
        .posture = POSTURE_OUTSIDE, .activity = &nobody, .seconds = view_wall_seconds(view)};
    VIEW_EACH (view, activity, activity) {
        struct stance stance = judge_thread(view, activity);
        if (activity->thread && !only_listens(symbols, view, &stance) &&
            (!chosen.activity->thread || weights[stance.posture] > weights[chosen.posture]))
            chosen = stance;
    }
    return chosen;
}
