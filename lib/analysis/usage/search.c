#include "analysis/usage/search.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/runs/find.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEEPEST = 12 };

/* Returns false if there is no such file. FOLDER is NULL for a site's. */
static bool add_file(struct job_search *search, int at, const char *relative, const char *parent,
                     const char *folder)
{
    struct usage usage;
    struct error err;
    if (usage_read(at, relative, &usage, &err) == 0) {
        job_list_add(search->list, &usage, folder);
        free(usage.bytes);
    } else if (errno == ENOENT) {
        return false;
    } else {
        words_add(&search->skipped, "%s/%s: %s", parent, relative, err.text);
    }
    return true;
}

static const char *text_at(const json_t *object, const char *key, const char *otherwise)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

static double number_at(const json_t *object, const char *key)
{
    const json_t *number = json_object_get(object, key);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

/* A run that an earlier release collected, or that was never collected. */
static void add_without_usage(struct job_search *search, const char *folder, uid_t owner)
{
    struct found_runs runs = {0};
    struct error ignored;
    json_error_t fault;
    struct stat info;
    char *path = xasprintf("%s/" RUNFILE_SUMMARY, folder);
    bool has_summary = stat(path, &info) == 0 && S_ISREG(info.st_mode);
    json_t *summary = has_summary ? json_load_file(path, 0, &fault) : NULL;
    if (has_summary && !summary) {
        words_add(&search->skipped, "%s: line %d: %s", path, fault.line, fault.text);
    } else if (runs_find(&runs, folder, &ignored) == 0 && runs.count == 1) {
        const struct found_run *run = runs.items;
        struct usage usage = usage_unknown();
        usage.job = *run->array_task ? run->array_task : run->job;
        usage.run = run->name;
        usage.program = *run->program ? run->program : text_at(summary, "program", run->job_name);
        usage.outcome = text_at(summary, "outcome", "unknown");
        usage.text = text_at(summary, "text", "it has not been collected; run collect-job on it");
        usage.started_unix_s = (double)run->started_unix_ns / 1e9;
        usage.wall_s = number_at(summary, "wall_s");
        usage.ranks = number_at(summary, "ranks");
        usage.owner = owner;
        job_list_add(search->list, &usage, folder);
    }
    runs_clear(&runs);
    json_decref(summary);
    free(path);
}

static bool is_new(struct job_search *search, uint64_t inode, dev_t device)
{
    uint32_t before = search->visited.count;
    return pair_index_add(&search->visited, inode, (uint32_t)device) == before;
}

/* Most folders are collected runs, and are not listed: only their earlier attempts are looked for.
 */
static bool add_if_collected(struct job_search *search, int at, const char *parent,
                             const char *name)
{
    char relative[NAME_MAX + 64];
    snprintf(relative, sizeof relative, "%s/" RUNFILE_COPY, name);
    if (text_starts_with(name, RUNFILE_STEP) && faccessat(at, relative, F_OK, 0) == 0)
        return true; /* It is counted where it ran. */
    char *folder = xasprintf("%s/%s", parent, name);
    snprintf(relative, sizeof relative, "%s/" RUNFILE_USAGE, name);
    bool is_collected = add_file(search, at, relative, parent, strcmp(name, ".") ? folder : parent);
    for (int attempt = 1, more = is_collected; more; attempt++) {
        snprintf(relative, sizeof relative, "%s/" RUNFILE_ATTEMPT "%d/" RUNFILE_USAGE, name,
                 attempt);
        more = add_file(search, at, relative, parent, folder);
    }
    free(folder);
    return is_collected;
}

static bool is_folder(DIR *dir, const struct dirent *entry)
{
    struct stat info;
    return entry->d_type == DT_DIR ||
           (entry->d_type == DT_UNKNOWN &&
            fstatat(dirfd(dir), entry->d_name, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISDIR(info.st_mode));
}

/* Returns whether there was any run in or below PATH. Closes DIR. */
static bool search_folder(struct job_search *search, DIR *dir, const char *path, int depth)
{
    struct stat info = {0};
    bool found = false, is_run = false;
    fstat(dirfd(dir), &info);
    for (const struct dirent *entry; (entry = readdir(dir));) {
        const char *name = entry->d_name;
        is_run |= run_file_is(name, RUN_FILE_MARKS_RUN);
        if (*name == '.')
            continue;
        if (text_ends_with(name, USAGE_SITE_ENDING))
            found |= add_file(search, dirfd(dir), name, path, NULL);
        if (!is_folder(dir, entry) || depth == DEEPEST ||
            !is_new(search, entry->d_ino, info.st_dev))
            continue;
        if (add_if_collected(search, dirfd(dir), path, name)) {
            found = true;
            continue;
        }
        char *below = xasprintf("%s/%s", path, name);
        DIR *inner = opendir(below);
        if (inner)
            found |= search_folder(search, inner, below, depth + 1);
        else
            words_add(&search->skipped, "%s: %s", below, strerror(errno));
        free(below);
    }
    /* The folder of a sweep, or of a case with steps, stands for the runs in it. */
    bool is_sweep = faccessat(dirfd(dir), RUNFILE_SWEEP, F_OK, 0) == 0;
    closedir(dir);
    if (is_run && !found && !is_sweep)
        add_without_usage(search, path, info.st_uid);
    return found || is_run;
}

int job_search_add(struct job_search *search, const char *path, struct error *err)
{
    char *place = runs_locate(path);
    for (size_t length = strlen(place); length > 1 && place[length - 1] == '/';)
        place[--length] = '\0';
    DIR *dir = opendir(place);
    struct stat info = {0};
    int result = dir && fstat(dirfd(dir), &info) == 0 ? 0 : error_system(err, "%s", path);
    if (dir && result == 0 && is_new(search, info.st_ino, info.st_dev) &&
        !add_if_collected(search, dirfd(dir), place, "."))
        search_folder(search, dir, place, 0);
    else if (dir)
        closedir(dir);
    free(place);
    return result;
}

void job_search_clear(struct job_search *search)
{
    words_clear(&search->skipped);
    pair_index_clear(&search->visited);
}
