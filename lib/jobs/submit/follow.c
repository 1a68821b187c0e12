#include "jobs/submit/follow.h"

#include "common/error.h"
#include "common/sigsafe/clock.h"
#include "common/words.h"
#include "jobs/runner/collect.h"
#include "jobs/submit/queued.h"
#include "jobs/sweep/tail.h"
#include "launch/slurm/queue.h"
#include "rundir/status/status.h"

#include <err.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

struct follower {
    const struct config *config;
    const struct words *ids;
    const char *folder;
    struct tail *tail;
};

static double now_s(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC) / 1e9;
}

/* 1, 0, or -1 if Slurm does not answer. */
static int any_is_queued(const struct follower *follower, struct error *err)
{
    struct words active = {0};
    int found = slurm_active_jobs(queued_clusters(follower->config), false, &active, err);
    for (size_t i = 0; i < follower->ids->count && found == 0; i++)
        found = words_has(&active, follower->ids->items[i]);
    words_clear(&active);
    return found;
}

static bool has_ended(const struct follower *follower)
{
    struct job_status status;
    record_read_status(follower->folder, &status);
    return status.state == JOB_OK || status.state == JOB_FAILED;
}

/* The controller serves everybody, so it is asked less often the longer the wait has been. */
static int wait_for_queue(struct follower *follower, struct error *err)
{
    const double SHORTEST_S = 0.1, LONGEST_S = 30, TIMEOUT_S = 900;
    double start = now_s(), asked = start, answered = start;
    for (bool ended = false;;) {
        double pause = fmin(fmax(SHORTEST_S, (now_s() - start) / 10), LONGEST_S);
        poll(NULL, 0, (int)(1000 * fmin(pause, 1)));
        tail_show(follower->tail);
        if (!ended && (ended = has_ended(follower)))
            start = now_s();
        if (now_s() - asked < pause)
            continue;
        int queued = any_is_queued(follower, err);
        asked = now_s();
        if (queued == 0 || (queued < 0 && ended))
            return 0;
        if (queued > 0)
            answered = asked;
        else if (asked - answered > TIMEOUT_S)
            return error_prefix(err, "gave up waiting, but the job may still be running");
    }
}

/* The job could not say how it ended: it was killed outright, or it never began. */
static int conclude_for_job(const struct follower *follower, struct job_status *status)
{
    const char *id = follower->ids->items[0];
    char *state = slurm_final_state(queued_clusters(follower->config), id);
    struct error ignored;
    bool completed = state && strcmp(state, "COMPLETED") == 0;
    if (!completed) {
        warnx("job %s %s%s%s", id,
              status->state == JOB_PENDING ? "left the queue before it began" : "was killed",
              state ? "; Slurm says " : "", state ? state : "");
        status->exit_status = status->state == JOB_KILLED ? status->exit_status : EXIT_FAILURE;
        status->state = JOB_KILLED;
        record_write_status(follower->folder, status, &ignored);
        runner_collect(follower->folder, COLLECT_UNSEEN);
    }
    free(state);
    return completed ? EXIT_SUCCESS : status->exit_status;
}

int follow_job(const struct config *config, const char *id, const char *folder, struct tail *tail,
               struct error *err)
{
    struct words ids = {0};
    words_add(&ids, "%s", id);
    struct follower follower = {config, &ids, folder, tail};
    struct job_status status;
    int result = wait_for_queue(&follower, err);
    tail_show(tail);
    record_read_status(folder, &status);
    bool spoke =
        status.state == JOB_OK || status.state == JOB_FAILED || status.state == JOB_UNFINISHED;
    if (result == 0)
        result = spoke ? status.exit_status : conclude_for_job(&follower, &status);
    words_clear(&ids);
    return result;
}

int follow_sweep(const struct config *config, const struct words *ids, const char *folder,
                 struct tail *tail, struct error *err)
{
    int result = wait_for_queue(&(struct follower){config, ids, folder, tail}, err);
    tail_show(tail);
    return result;
}
