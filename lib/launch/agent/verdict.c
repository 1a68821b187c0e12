/* Getting the verdict into the job's log with no further command.
 *
 * After the user's own srun, nothing of ours outlives the ranks. When Slurm ends a job it kills the
 * batch script and all that this started at once, but gives the steps some seconds. In both cases
 * the node that has the watch collects the run. */
#include "launch/agent/node.h"

#include "common/error.h"
#include "launch/agent/collect.h"
#include "rundir/folder/access.h"
#include "rundir/live/pace.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void node_ask_fate(struct node *node)
{
    enum { FEW_NODES = 8, ASKING_S = 9 }; /* Only a few ask, to spare Slurm's controller. */
    const double LAST_WORDS_S = 1;
    if (node->asked_slurm || (!node_has_watch(node) && node_count_in_launch(node) > FEW_NODES))
        return;
    node->asked_slurm = true;
    node_excuse_silence(node, ASKING_S);
    node->fate = slurm_ask_fate();
    if (node->fate != SLURM_JOB_GOES_ON && node_has_watch(node))
        node->collect_at = pace_now() + LAST_WORDS_S;
}

static bool is_ours_to_collect(const struct node *node)
{
    return node->has_folder && node->settings.collects &&
           (!node->settings.driven || node->fate != SLURM_JOB_GOES_ON);
}

static bool append(int fd, const char *text)
{
    if (fd < 0)
        return false;
    bool written = dprintf(fd, "%s", text) >= 0;
    return close(fd) == 0 && written;
}

/* With no status, collect-job would take a run whose ranks are alive for one that goes on. */
static int job_status(const struct node *node)
{
    return node->stop.status                 ? node->stop.status
           : node->fate != SLURM_JOB_GOES_ON ? 128 + SIGTERM
                                             : -1;
}

void node_collect(struct node *node)
{
    enum { TIMEOUT_S = 20 };
    if (!is_ours_to_collect(node))
        return;
    const char *folder = node->settings.run.folder;
    node_excuse_silence(node, TIMEOUT_S);
    /* The srun that would carry our words to the log has been killed with the script. */
    char *log = node->fate != SLURM_JOB_GOES_ON ? slurm_ask_own_log() : NULL;
    char *notice = log ? slurm_find_cancel_notice(log) : NULL;
    if (notice)
        append(run_file_create(folder, RUNFILE_OUTPUT, O_WRONLY | O_APPEND), notice);
    char *text = run_collect_job(folder, job_status(node), TIMEOUT_S);
    if (!log || !append(open(log, O_WRONLY | O_APPEND | O_CLOEXEC), text))
        node_print(node, text);
    free(text);
    free(notice);
    free(log);
}

enum others { OTHERS_RUN, OTHERS_UNSEEN, OTHERS_ENDED };

static enum others look_at_others(const struct node *node)
{
    if (node->member_count >= (size_t)node_job_ranks(node))
        return OTHERS_ENDED;
    struct heartbeats beats = {0};
    struct error ignored;
    heartbeats_read(&beats, node->settings.run.folder, &ignored);
    enum others others = heartbeats_are_live(&beats)    ? OTHERS_RUN
                         : heartbeats_are_whole(&beats) ? OTHERS_ENDED
                                                        : OTHERS_UNSEEN;
    heartbeats_clear(&beats);
    return others;
}

/* Ranks that stay unseen were not started under Rankwise, or not at all. */
static bool await_others(const struct node *node)
{
    const double TIMEOUT_S = 2;
    double deadline = pace_now() + TIMEOUT_S;
    enum others others;
    while ((others = look_at_others(node)) != OTHERS_ENDED && pace_now() < deadline)
        poll(NULL, 0, 2 * node_count_in_launch(node));
    return others != OTHERS_RUN;
}

void node_conclude(struct node *node)
{
    const char *folder = node->settings.run.folder;
    bool collects = is_ours_to_collect(node);
    if (!node_has_watch(node) && !(collects && watch_take_over(folder)))
        return;
    bool is_last = collects && await_others(node);
    if (!is_last && node->member_count < (size_t)node_job_ranks(node)) {
        watch_give_up(folder);
        /* The last of the others may have ended just before it could take the watch. */
        is_last = collects && look_at_others(node) == OTHERS_ENDED && watch_take_over(folder);
    }
    if (is_last)
        node_collect(node);
}
