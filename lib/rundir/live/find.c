/* Finding a run's folder from what a person has at hand. */
#include "rundir/live/board.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/sigsafe/safe_text.h"
#include "common/text.h"
#include "common/words.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ANY_JOB = -2, SLURM_PATIENCE_S = 30 };

struct search {
    int64_t job;
    char *folder;
    bool live;
    struct timespec claimed;
};

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

/* Returns whether FOLDER is a run with a board at all. */
static bool consider(struct search *search, const char *folder)
{
    struct stat claim;
    char *path = xasprintf("%s/" BOARD_FOLDER "/launch", folder);
    bool claimed = lstat(path, &claim) == 0;
    free(path);
    if (!claimed)
        return false;
    struct heartbeats beats = {0};
    struct error ignored;
    bool live = heartbeats_read(&beats, folder, &ignored) == 0 && heartbeats_are_live(&beats);
    bool fits = search->job == ANY_JOB || (live && beats.nodes[0]->slurm_job == search->job);
    heartbeats_clear(&beats);
    if (fits && (live != search->live ? live : is_later(claim.st_mtim, search->claimed))) {
        free(search->folder);
        *search = (struct search){search->job, realpath(folder, NULL), live, claim.st_mtim};
    }
    return true;
}

static void search_in(struct search *search, const char *path)
{
    if (!path || consider(search, path))
        return;
    struct words names = {0};
    file_list(&names, path, "*");
    for (size_t i = 0; i < names.count; i++) {
        char *folder = xasprintf("%s/%s", path, names.items[i]);
        if (!strchr(names.items[i], '.'))
            consider(search, folder);
        free(folder);
    }
    words_clear(&names);
}

char *live_find_in(const char *path, struct error *err)
{
    struct search search = {.job = ANY_JOB};
    search_in(&search, path);
    if (!search.folder && access(path, R_OK) < 0)
        error_system(err, "%s", path);
    else if (!search.folder)
        error_set(err, "%s holds no run of profile-ranks or debug-ranks", path);
    return search.folder;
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
    if (run && variable_in(environment, size, "RANKWISE_SUPERVISOR="))
        folder = xasprintf("%s%s%s", out, text_ends_with(out, "/") ? "" : "/", run);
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

/* From what `scontrol show job` prints, where these two fields each end a line. */
static char *job_field(const char *description, const char *label)
{
    const char *found = strstr(description, label);
    return found ? xstrndup(found + strlen(label), strcspn(found + strlen(label), "\n")) : NULL;
}

static void search_usual_places(struct search *search, const char *description)
{
    char *work = job_field(description, " WorkDir="), *log = job_field(description, " StdOut=");
    char *out = work ? xasprintf("%s/out", work) : NULL;
    if (log && strrchr(log, '/'))
        *strrchr(log, '/') = '\0';
    const char *places[] = {log, out, getenv("RANKWISE_OUT"), "out"};
    for (size_t i = 0; i < COUNT_OF(places) && !search->folder; i++)
        search_in(search, places[i]);
    free(work);
    free(log);
    free(out);
}

/* With --out, only the ranks know. */
static void ask_the_ranks(struct search *search)
{
    static const char label[] = "RANKWISE_OUT=";
    char *job = xasprintf("--jobid=%lld", (long long)search->job);
    char *script = "grep -hsz ^RANKWISE_OUT= /proc/[0-9]*/environ | sort -uz | tr '\\0' '\\n'";
    char *argv[] = {"srun",       job,         "--overlap",  "--quiet",
                    "--mpi=none", "--nodes=1", "--ntasks=1", "--input=none",
                    "sh",         "-c",        script,       NULL};
    char *answer = process_output(argv, SLURM_PATIENCE_S), *cursor = answer;
    for (char *line; answer && (line = text_next_line(&cursor));)
        if (text_starts_with(line, label))
            search_in(search, line + strlen(label));
    free(answer);
    free(job);
}

char *live_find_job(const char *job, struct error *err)
{
    char *argv[] = {"scontrol", "show", "job", "--", (char *)job, NULL};
    char *description = process_output(argv, SLURM_PATIENCE_S);
    /* An array's task has an id of its own, which is the one that its ranks are told. */
    bool known = description && text_starts_with(description, "JobId=");
    struct search search = {.job = known ? safe_number(description + strlen("JobId=")) : -1};
    if (!known) {
        error_set(err, description ? "Slurm knows no job %s" : "cannot ask Slurm about job %s",
                  job);
    } else if (!strstr(description, "JobState=RUNNING")) {
        error_set(err, "job %s is not running", job);
    } else {
        search_usual_places(&search, description);
        if (!search.folder)
            ask_the_ranks(&search);
        if (!search.folder)
            error_set(err, "job %s is not running profile-ranks or debug-ranks", job);
    }
    free(description);
    return search.folder;
}
