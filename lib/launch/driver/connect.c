/* Joining the debuggers of a run that is under way. */
#include "launch/driver/launch.h"

#include "common/error.h"
#include "launch/debugger/console.h"
#include "launch/debugger/debugger.h"
#include "rundir/live/board.h"

#include <stdlib.h>

static int show_in_panes(const char *folder, const struct rankset *chosen, struct error *err)
{
    struct heartbeats beats = {0};
    struct panes panes = {0};
    if (heartbeats_read(&beats, folder, err) < 0)
        return -1;
    struct rankset ranks = launch_ranks_below(chosen, beats.nodes[0]->job_ranks);
    heartbeats_clear(&beats);
    int result = panes_open(&panes, folder, &ranks, err);
    if (result == 0) {
        char **viewer = panes_viewer(&panes);
        process_run(viewer);
        free(viewer);
    }
    panes_close(&panes);
    rankset_clear(&ranks);
    return result;
}

int launch_connect(const struct debugger_plan *plan, struct error *err)
{
    char *folder = live_find_in(plan->connect, err);
    if (!folder)
        return -1;
    int result = rankset_size(&plan->ranks) == 1
                     ? console_join(folder, rankset_next(&plan->ranks, -1), err)
                     : show_in_panes(folder, &plan->ranks, err);
    free(folder);
    return result;
}
