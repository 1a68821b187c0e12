/* Which of the runs that runs/find.h finds is the one to watch. */
#include "rundir/live/live.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "rundir/folder/files.h"
#include "rundir/runs/find.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool was_launched(const char *folder)
{
    char *path = xasprintf("%s/" RUNFILE_LIVE, folder);
    bool found = access(path, F_OK) == 0;
    free(path);
    return found;
}

/* The newest run in RUNS that is live, as JOB's unless that is negative; or NULL. *ENDED is set to
 * the newest that has had heartbeats. */
static char *newest_live(const struct found_runs *runs, int64_t job, const char **ended)
{
    for (size_t i = runs->count; i-- > 0;) {
        struct heartbeats beats = {0};
        struct error ignored;
        const char *folder = runs->items[i].folder;
        if (!was_launched(folder))
            continue;
        heartbeats_read(&beats, folder, &ignored);
        bool fits = heartbeats_are_live(&beats) && (job < 0 || beats.nodes[0]->slurm_job == job);
        heartbeats_clear(&beats);
        if (fits)
            return realpath(folder, NULL);
        if (!*ended)
            *ended = folder;
    }
    return NULL;
}

char *live_find_in(const char *path, struct error *err)
{
    struct found_runs runs = {0};
    const char *ended = NULL;
    if (runs_find(&runs, path, err) < 0)
        return NULL;
    runs_add_cases(&runs);
    char *folder = newest_live(&runs, -1, &ended);
    if (!folder && !(ended && (folder = realpath(ended, NULL))))
        error_set(err, "%s holds no run of profile-ranks or debug-ranks", path);
    runs_clear(&runs);
    return folder;
}

char *live_find_job_in(const char *path, int64_t job)
{
    struct found_runs runs = {0};
    struct error ignored;
    const char *ended = NULL;
    runs_find(&runs, path, &ignored);
    runs_add_cases(&runs);
    char *folder = newest_live(&runs, job, &ended);
    runs_clear(&runs);
    return folder;
}

static const char *variable_in(const char *environment, size_t size, const char *prefix)
{
    for (const char *entry = environment; entry < environment + size; entry += strlen(entry) + 1)
        if (text_starts_with(entry, prefix))
            return entry + strlen(prefix);
    return NULL;
}

static char *run_of_rank(int32_t pid)
{
    size_t size = 0;
    char *environment = process_read(pid, "environ", &size), *folder = NULL;
    const char *out = environment ? variable_in(environment, size, "RANKWISE_OUT=") : NULL;
    const char *run = out ? variable_in(environment, size, "RANKWISE_RUN=") : NULL;
    if (run && variable_in(environment, size, "RANKWISE_SUPERVISOR=")) {
        char *told = xasprintf("%s%s%s", out, text_ends_with(out, "/") ? "" : "/", run);
        folder = runs_locate(told);
        free(told);
    }
    free(environment);
    return folder;
}

char *live_find_pid(int32_t pid, struct error *err)
{
    char *folder = run_of_rank(pid);
    pid_t *descendants = folder ? NULL : process_descendants(pid);
    for (const pid_t *other = descendants; !folder && *other; other++)
        folder = run_of_rank(*other);
    free(descendants);
    if (!folder)
        error_set(err, "process %d is not running under profile-ranks or debug-ranks", pid);
    return folder;
}
