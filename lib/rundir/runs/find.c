#include "rundir/runs/find.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/sigsafe/safe_text.h"
#include "common/sort.h"
#include "common/text.h"
#include "rundir/folder/out.h"
#include "rundir/runs/listing.h"
#include "rundir/status/status.h"

#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_ORIGIN = 64 << 10, NS_PER_MS = 1000000 };

char *runs_locate(const char *path)
{
    char moved[PATH_MAX];
    if (snprintf(moved, sizeof moved, "%s", path) >= (int)sizeof moved ||
        !out_follow(moved, sizeof moved))
        return xstrdup(path);
    warnx("using %s, because the program itself used the name '" OUT_DEFAULT "'", moved);
    return xstrdup(moved);
}

bool run_folder_is_run(const char *folder)
{
    struct listing listing = {0};
    struct error ignored;
    listing_read(&listing, folder, &ignored);
    listing_clear(&listing);
    return listing.is_run;
}

/* From lines of "KEY VALUE". The caller frees it. */
static char *value_of(const char *lines, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = lines; line && *line; line += strspn(line, "\r\n")) {
        if (strncmp(line, key, length) == 0 && line[length] == ' ')
            return xstrndup(line + length + 1, strcspn(line + length + 1, "\r\n"));
        line += strcspn(line, "\r\n");
    }
    return xstrdup("");
}

static void fill_in(char **field, const char *text, size_t length)
{
    if (**field)
        return;
    free(*field);
    *field = xstrndup(text, length);
}

static void read_origin(struct found_run *run)
{
    struct error ignored;
    char *path = listing_join(run->folder, RUNFILE_ORIGIN);
    char *lines = file_is_stream(path) ? NULL : file_read(path, LARGEST_ORIGIN, NULL, &ignored);
    char *started = value_of(lines, "started_unix_ns");
    run->started_unix_ns = strtoll(started, NULL, 10);
    run->job = value_of(lines, "job");
    run->step = value_of(lines, "step");
    run->array_task = value_of(lines, "array_task");
    run->program = value_of(lines, "program");
    free(started);
    free(lines);
    free(path);
}

static void read_status(struct found_run *run)
{
    struct job_status status;
    record_read_status(run->folder, &status);
    run->job_name = xstrdup(status.name);
    fill_in(strchr(status.slurm_job, '_') ? &run->array_task : &run->job, status.slurm_job,
            sizeof status.slurm_job);
    if (run->started_unix_ns <= 0 && status.created_unix_ms < INT64_MAX / NS_PER_MS)
        run->started_unix_ns = status.created_unix_ms > 0 ? status.created_unix_ms * NS_PER_MS : 0;
}

/* For a folder with neither file: a sweep, or a run from before 0.3. False if it is no run. */
static bool read_older_signs(struct found_run *run)
{
    struct listing listing = {0};
    struct stored_opening opening;
    struct error ignored;
    struct stat info;
    listing_read(&listing, run->folder, &ignored);
    if (listing.profiles.count && opening_read(listing.profiles.items[0], &opening, &ignored) == 0)
        run->started_unix_ns = opening.header.start_unix_ns;
    else if (stat(run->folder, &info) == 0)
        run->started_unix_ns = info.st_mtim.tv_sec * 1000000000LL + info.st_mtim.tv_nsec;
    if (text_starts_with(run->name, "job")) {
        const char *number = run->name + strlen("job");
        size_t digits = strspn(number, "0123456789");
        fill_in(&run->job, number, number[digits] == '-' ? digits : 0);
    }
    listing_clear(&listing);
    return listing.is_run;
}

static void run_clear(struct found_run *run)
{
    free(run->folder);
    free(run->job);
    free(run->step);
    free(run->array_task);
    free(run->program);
    free(run->job_name);
}

static void add_if_run(struct found_runs *runs, const char *folder, const struct stat *latest)
{
    struct stat info;
    struct found_run run = {.folder = xstrdup(folder)};
    for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/';)
        run.folder[--length] = '\0';
    run.name = basename(run.folder);
    run.is_latest = latest && stat(folder, &info) == 0 && info.st_ino == latest->st_ino &&
                    info.st_dev == latest->st_dev;
    read_origin(&run);
    read_status(&run);
    if (run.started_unix_ns > 0 || read_older_signs(&run) || run.is_latest)
        *APPEND(runs->items, runs->count) = run;
    else
        run_clear(&run);
}

static int by_start(const void *left, const void *right)
{
    const struct found_run *a = left, *b = right;
    int order = SMALLER_FIRST(a->started_unix_ns, b->started_unix_ns);
    return order ? order : strcmp(a->name, b->name);
}

/* The clocks of two nodes can differ by more than lies between two steps. */
static int by_step(const void *left, const void *right)
{
    const struct found_run *a = left, *b = right;
    int order = SMALLER_FIRST(safe_number(a->step), safe_number(b->step));
    return order ? order : by_start(a, b);
}

static void add_runs_in(struct found_runs *runs, const char *out, const struct listing *listing)
{
    struct stat latest;
    char *link = listing_join(out, OUT_LATEST);
    bool has_latest = stat(link, &latest) == 0;
    for (size_t i = 0; i < listing->folders.count; i++)
        add_if_run(runs, listing->folders.items[i], has_latest ? &latest : NULL);
    free(link);
}

int runs_find(struct found_runs *runs, const char *path, struct error *err)
{
    struct listing listing = {0};
    char *place = runs_locate(path), *link = listing_join(place, OUT_LATEST), target;
    int result = listing_read(&listing, place, err);
    /* A stray log or Backtrace does not make a run of a folder that we have put runs in. */
    if (listing.is_run && readlink(link, &target, 1) < 0)
        add_if_run(runs, place, NULL);
    else
        add_runs_in(runs, place, &listing);
    SORT(runs->items, runs->count, by_start);
    listing_clear(&listing);
    free(link);
    free(place);
    return result;
}

const struct found_run *runs_newest(const struct found_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        if (runs->items[i].is_latest)
            return &runs->items[i];
    return runs->count ? &runs->items[runs->count - 1] : NULL;
}

void runs_clear(struct found_runs *runs)
{
    for (size_t i = 0; i < runs->count; i++)
        run_clear(&runs->items[i]);
    free(runs->items);
    *runs = (struct found_runs){0};
}

static bool is_of_job(const struct found_run *run, const char *job)
{
    return *job && (strcmp(run->job, job) == 0 || strcmp(run->array_task, job) == 0);
}

static bool has_job(const struct found_runs *runs, const char *job)
{
    for (size_t i = 0; i < runs->count; i++)
        if (is_of_job(&runs->items[i], job))
            return true;
    return false;
}

void runs_add_cases(struct found_runs *runs)
{
    for (size_t i = 0, count = runs->count; i < count; i++) {
        struct listing listing = {0};
        struct error ignored;
        const char *folder = runs->items[i].folder;
        char *sign = listing_join(folder, RUNFILE_SWEEP);
        if (access(sign, F_OK) == 0 && listing_read(&listing, folder, &ignored) == 0)
            add_runs_in(runs, folder, &listing);
        listing_clear(&listing);
        free(sign);
    }
    SORT(runs->items, runs->count, by_start);
}

static void sort_steps(struct found_runs *runs)
{
    /* Numbers say nothing if some are missing, or if a requeued job has used them twice. */
    SORT(runs->items, runs->count, by_step);
    for (size_t i = 0; i < runs->count; i++)
        if (!*runs->items[i].step ||
            (i && strcmp(runs->items[i].step, runs->items[i - 1].step) == 0)) {
            SORT(runs->items, runs->count, by_start);
            return;
        }
}

int runs_find_job(struct found_runs *runs, const char *path, const char *job, struct error *err)
{
    if (runs_find(runs, path, err) < 0)
        return -1;
    if (job && !has_job(runs, job))
        runs_add_cases(runs);
    const struct found_run *newest = job ? NULL : runs_newest(runs);
    const char *newest_folder = newest ? newest->folder : NULL;
    char *id = xstrdup(job ? job : !newest ? "" : *newest->job ? newest->job : newest->array_task);
    size_t kept = 0;
    for (size_t i = 0; i < runs->count; i++)
        if (runs->items[i].folder == newest_folder || is_of_job(&runs->items[i], id))
            runs->items[kept++] = runs->items[i];
        else
            run_clear(&runs->items[i]);
    runs->count = kept;
    free(id);
    sort_steps(runs);
    if (kept)
        return 0;
    runs_clear(runs);
    errno = ENOENT;
    return job ? error_set(err, "%s: no run of job %s there", path, job)
               : error_set(err,
                           "%s: no run there: the folder has no profile, Backtrace file or job log",
                           path);
}

char *runs_find_named(const char *out, const char *name, const char *slurm_job)
{
    struct found_runs runs = {0};
    struct error ignored;
    const struct found_run *found = NULL;
    runs_find(&runs, out, &ignored);
    for (size_t i = 0; i < runs.count; i++)
        if (strcmp(runs.items[i].job_name, name) == 0 && run_name_is_valid(runs.items[i].name) &&
            (!slurm_job || is_of_job(&runs.items[i], slurm_job)))
            found = &runs.items[i];
    char *chosen = found ? xstrdup(found->name) : NULL;
    runs_clear(&runs);
    return chosen;
}
