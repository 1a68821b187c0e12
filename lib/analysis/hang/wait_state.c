/* Whether a rank is at work, stuck in MPI or outside it, and which thread shows that. */
#include "analysis/hang/waits.h"

#include "analysis/stacks/threads.h"
#include "rundir/records/mpi_calls.h"

#include <math.h>

/* Any snapshot of a healthy job finds ranks waiting. A wait means something only if it is long
 * beside the run, and beside every earlier wait at SITE, or if the watchdog has found it so. */
static double usual_wait_s(const struct view *view, uint64_t site)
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

static struct thread_wait judge_thread(const struct view *view,
                                       const struct activity_record *activity)
{
    struct thread_wait wait = {.activity = activity,
                               .seconds = view_seconds_since(view, activity->entered)};
    double polled_for_s = view_seconds_since(view, activity->polling_since);
    bool in_poll = mpi_call_info(activity->current.call)->traits & IS_POLL;
    /* A loop that sleeps between its polls is mostly outside MPI, but never for long. */
    bool between_polls =
        !activity->current.call && view_seconds_since(view, activity->polled_at) < polled_for_s / 2;
    if (activity->polled.call && (in_poll || between_polls)) {
        wait.operation = &activity->polled;
        wait.seconds = polled_for_s;
    } else if (activity->current.call) {
        wait.operation = &activity->current;
    }
    if (wait.operation && wait.operation->call == CALL_Finalize)
        wait.state = WAIT_FINALIZING;
    else if (wait.seconds < usual_wait_s(view, wait.operation ? wait.operation->site : 0))
        wait.state = WAIT_AT_WORK;
    else
        wait.state = wait.operation ? WAIT_STUCK : WAIT_OUTSIDE;
    return wait;
}

/* A thread that serves whoever calls may wait for ever in a healthy job. */
static bool only_listens(struct symbols *symbols, const struct view *view,
                         const struct thread_wait *wait)
{
    if (wait->state != WAIT_STUCK || wait->operation->peer != PEER_ANY)
        return false;
    const struct stack_record *leading = thread_leading_stack(symbols, view);
    return wait->activity->thread != (leading ? leading->thread : 1);
}

struct thread_wait rank_wait(struct symbols *symbols, const struct view *view)
{
    static const int weights[] = {
        [WAIT_OUTSIDE] = 1, [WAIT_STUCK] = 2, [WAIT_FINALIZING] = 3, [WAIT_AT_WORK] = 4};
    static const struct activity_record nobody;
    struct thread_wait chosen = {
        .state = WAIT_OUTSIDE, .activity = &nobody, .seconds = view_wall_seconds(view)};
    VIEW_EACH (view, activity, activity) {
        struct thread_wait wait = judge_thread(view, activity);
        if (activity->thread && !only_listens(symbols, view, &wait) &&
            (!chosen.activity->thread || weights[wait.state] > weights[chosen.state]))
            chosen = wait;
    }
    return chosen;
}
