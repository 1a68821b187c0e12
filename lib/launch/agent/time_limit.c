/* At the time limit, Slurm gives the ranks of a step some seconds. Those that mpirun started from
 * the batch script get none: they are killed with the script, and so is this agent. For them the
 * verdict is written shortly before the limit. */
#include "launch/agent/node.h"

#include "launch/agent/collect.h"
#include "launch/slurm/allocation.h"
#include "launch/slurm/queue.h"
#include "rundir/live/pace.h"

#include <math.h>
#include <stdlib.h>

enum {
    YOUNGEST_S = 8,   /* shorter launches, and packs of many, spare Slurm's controller */
    FEW_LAUNCHES = 8, /* on this node */
    LEAD_S = 20,
    ASKING_S = 9,
    SAVING_S = 2,
};

static void tell(struct node *node)
{
    node_excuse_silence(node, LEAD_S);
    char *text = run_describe_job(node->settings.run.folder, LEAD_S);
    node_say(node, "the job is within seconds of its time limit. Slurm may then kill it without "
                   "warning, so this is its state now:");
    node_print(node, text);
    free(text);
}

double node_watch_time_limit(struct node *node)
{
    struct time_limit_watch *watch = &node->time_limit;
    if (!watch->due) {
        bool in_script = slurm_job_number() >= 0 && !slurm_is_below_step();
        watch->due = in_script ? node->started_at + YOUNGEST_S : INFINITY;
    }
    if (pace_now() < watch->due)
        return watch->due;
    if (!node_has_watch(node) || !node->has_folder || !node->settings.collects ||
        node->stop.cause || node->neighbours > FEW_LAUNCHES)
        return watch->due = INFINITY;
    if (watch->stacks_ordered) {
        tell(node);
        return watch->due = INFINITY;
    }
    /* This is asked again when the time has come, since a limit can be extended. */
    node_excuse_silence(node, ASKING_S);
    double left_s = slurm_seconds_left(slurm_own_job());
    if (left_s > LEAD_S + SAVING_S)
        return watch->due = pace_now() + left_s - LEAD_S;
    int64_t request;
    orders_ask_stacks(node->settings.run.folder, &request);
    watch->stacks_ordered = true;
    return watch->due = pace_now() + SAVING_S + pace_orders_s(node_agents_in_job(node));
}
