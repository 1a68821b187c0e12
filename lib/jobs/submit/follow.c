#include "jobs/submit/follow.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "common/words.h"
#include "jobs/submit/queued.h"
#include "launch/slurm/queue.h"
#include "rundir/status/status.h"

#include <err.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

struct follower {
    const struct config *config;
    const struct words *ids;
    const char *folder;
    char *log;
    off_t shown;
};

static double now_s(void)
{
    return (double)clock_ns(CLOCK_MONOTONIC) / 1e9;
}

/* Opened afresh each time, which is what makes NFS look again. */
static void show_log(struct follower *follower)
{
    FILE *log = follower->log ? fopen(follower->log, "re") : NULL;
    if (!log)
        return;
    char bytes[1 << 16];
    fseeko(log, follower->shown, SEEK_SET);
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, log)); follower->shown += size)
        fwrite(bytes, 1, size, stdout);
    fclose(log);
    fflush(stdout);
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
        show_log(follower);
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
            return error_prefix(err, "gave up waiting, though the job may go on");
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
    }
    free(state);
    return completed ? EXIT_SUCCESS : status->exit_status;
}

int follow_job(const struct config *config, const char *id, const char *folder, struct error *err)
{
    struct words ids = {0};
    words_add(&ids, "%s", id);
    struct follower follower = {config, &ids, folder, xasprintf("%s/%s", folder, RUNFILE_LOG), 0};
    struct job_status status;
    struct stat earlier;
    record_read_status(folder, &status);
    if (status.state == JOB_PENDING && status.attempts && stat(follower.log, &earlier) == 0)
        follower.shown = earlier.st_size;
    int result = wait_for_queue(&follower, err);
    show_log(&follower);
    record_read_status(folder, &status);
    bool spoke =
        status.state == JOB_OK || status.state == JOB_FAILED || status.state == JOB_UNFINISHED;
    if (result == 0)
        result = spoke ? status.exit_status : conclude_for_job(&follower, &status);
    free(follower.log);
    words_clear(&ids);
    return result;
}

int follow_sweep(const struct config *config, const struct words *ids, const char *folder,
                 struct error *err)
{
    return wait_for_queue(&(struct follower){.config = config, .ids = ids, .folder = folder}, err);
}
