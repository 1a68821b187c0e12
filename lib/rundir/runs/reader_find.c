#include "rundir/runs/reader.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/sort.h"
#include "common/text.h"
#include "common/words.h"
#include "rundir/folder/files.h"
#include "rundir/runs/find.h"
#include "rundir/runs/listing.h"

#include <err.h>
#include <errno.h>
#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *real_folder_of(const char *path)
{
    char *real = realpath(path, NULL);
    char *folder = xstrdup(real ? dirname(real) : ".");
    free(real);
    return folder;
}

static bool is_folder_of(const char *folder, const char *run)
{
    return strcmp(strrchr(folder, '/') ? strrchr(folder, '/') + 1 : folder, run) == 0;
}

bool run_is_at_home(const struct run_files *run)
{
    return is_folder_of(run->folder, run->name);
}

/* Users can give two runs one name, and their profiles must not mix. Each run has a folder of its
 * own; and where profiles were copied out of it, no rank can have started twice. */
static bool may_hold(const struct run_files *run, const struct stored_opening *opening,
                     const char *folder)
{
    if (run_is_at_home(run) && is_folder_of(folder, run->name))
        return strcmp(run->folder, folder) == 0;
    return run->first_rank != opening->first_rank ||
           run->start_unix_ns == opening->header.start_unix_ns;
}

static double time_apart(const struct run_files *run, const struct stored_opening *opening)
{
    return fabs((double)run->start_unix_ns - (double)opening->header.start_unix_ns);
}

/* The last run called NAME, or INDEX_ABSENT. */
static uint32_t *last_named(struct run_list *list, const char *name)
{
    uint32_t count = list->names.count, id = name_index_add(&list->names, name);
    if (id == count)
        *APPEND(list->last_named, count) = INDEX_ABSENT;
    return &list->last_named[id];
}

static struct run_files *find_run(struct run_list *list, const struct stored_opening *opening,
                                  const char *path)
{
    char *folder = real_folder_of(path);
    uint32_t *last = last_named(list, opening->header.run);
    struct run_files *found = NULL;
    for (uint32_t i = *last; i != INDEX_ABSENT; i = list->runs[i].namesake) {
        struct run_files *run = &list->runs[i];
        if (may_hold(run, opening, folder) &&
            (!found || time_apart(run, opening) < time_apart(found, opening)))
            found = run;
    }
    if (found)
        free(folder);
    else {
        found = APPEND(list->runs, list->count);
        *found = (struct run_files){.name = xstrdup(opening->header.run),
                                    .folder = folder,
                                    .start_unix_ns = opening->header.start_unix_ns,
                                    .first_rank = opening->first_rank,
                                    .namesake = *last};
        *last = (uint32_t)list->count - 1;
    }
    list->latest = found - list->runs;
    return found;
}

static int add_files(struct run_list *list, const struct words *files, bool in_one_folder,
                     struct error *err)
{
    struct run_files *run = NULL;
    for (size_t i = 0; i < files->count; i++) {
        /* In a run's own folder one header speaks for all, so that each file is opened once. */
        if (!run || !in_one_folder || !run_is_at_home(run)) {
            struct stored_opening opening;
            if (opening_read(files->items[i], &opening, err) < 0)
                return -1;
            run = find_run(list, &opening, files->items[i]);
        }
        *APPEND(run->paths, run->path_count) = xstrdup(files->items[i]);
    }
    return 0;
}

/* Returns how many profiles there were, or -1. */
static ssize_t add_folder(struct run_list *list, const char *folder, bool descend,
                          struct error *err)
{
    struct listing listing = {0};
    struct error ignored;
    ssize_t found = -1;
    if (listing_read(&listing, folder, descend ? err : &ignored) < 0)
        return descend ? -1 : 0;
    if (add_files(list, &listing.profiles, true, err) == 0)
        found = (ssize_t)listing.profiles.count;
    for (size_t i = 0;
         descend && found >= 0 && !listing.profiles.count && i < listing.folders.count; i++) {
        ssize_t inside = add_folder(list, listing.folders.items[i], false, err);
        found = inside < 0 ? -1 : found + inside;
    }
    /* Links beside the runs' folders only repeat what is in them. */
    if (descend && found == 0)
        found = add_files(list, &listing.links, false, err) < 0 ? -1 : (ssize_t)listing.links.count;
    listing_clear(&listing);
    return found;
}

/* Whether PATH's name alone shows it to be of RUN, like the last one added: OUT/RUN/PART.prof or
 * OUT/RUN.PART.prof. A glob gives thousands of those, and each need then be opened only once. */
static bool is_named_like_last(const struct run_files *run, const char *path)
{
    const char *last = run->paths[run->path_count - 1], *slash = strrchr(last, '/');
    size_t folder = slash ? (size_t)(slash + 1 - last) : 0, name = strlen(run->name);
    if (strncmp(path, last, folder) != 0 || strchr(path + folder, '/') ||
        !text_ends_with(path, RUNFILE_PROFILE))
        return false;
    if (text_starts_with(last + folder, run->name) && last[folder + name] == '.')
        return strncmp(path + folder, last + folder, name + 1) == 0;
    return folder > name && run_is_at_home(run) && text_starts_with(slash - name, run->name);
}

/* A sweep keeps its runs a level down, and they are the newest if OUT/latest points to it. */
static ssize_t add_runs(struct run_list *list, const char *out, struct error *err)
{
    char *latest = listing_join(out, OUT_LATEST), *sign = listing_join(latest, RUNFILE_SWEEP);
    ssize_t runs = add_folder(list, out, true, err);
    ssize_t cases = runs >= 0 && access(sign, F_OK) == 0 ? add_folder(list, latest, true, err) : 0;
    free(sign);
    free(latest);
    return cases < 0 ? -1 : runs + cases;
}

static int add_path(struct run_list *list, const char *path, struct error *err)
{
    struct stat info;
    if (stat(path, &info) < 0) {
        if (errno != ENOENT || !text_ends_with(path, RUNFILE_PROFILE) || lstat(path, &info) < 0)
            return error_system(err, "%s", path);
        /* Removing a run's folder leaves its links, which must not stand in the way of the rest. */
        warnx("%s links to a profile that is gone, and is left out", path);
        return 0;
    }
    if (!S_ISDIR(info.st_mode))
        return add_files(list, &(struct words){(char **)&path, 1}, false, err);
    ssize_t found = add_runs(list, path, err);
    if (found == 0) {
        errno = ENOENT;
        return error_set(err, "%s: no profiles (*.prof) there", path);
    }
    return found < 0 ? -1 : 0;
}

int run_list_gather(struct run_list *list, const char *path, struct error *err)
{
    struct run_files *latest = list->count ? &list->runs[list->latest] : NULL;
    if (latest && is_named_like_last(latest, path)) {
        *APPEND(latest->paths, latest->path_count) = xstrdup(path);
        return 0;
    }
    char *place = runs_locate(path);
    int status = add_path(list, place, err), cause = errno;
    free(place);
    errno = cause;
    return status;
}

static int by_start(const void *left, const void *right)
{
    const struct run_files *a = left, *b = right;
    int order = SMALLER_FIRST(a->start_unix_ns, b->start_unix_ns);
    return order ? order : strcmp(a->name, b->name);
}

void run_list_sort(struct run_list *list)
{
    SORT(list->runs, list->count, by_start);
    for (uint32_t id = 0; id < list->names.count; id++)
        list->last_named[id] = INDEX_ABSENT;
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t *last = last_named(list, list->runs[i].name);
        list->runs[i].namesake = *last;
        *last = i;
    }
}

int run_list_add(struct run_list *list, const char *path, struct error *err)
{
    int status = run_list_gather(list, path, err), cause = errno;
    run_list_sort(list);
    errno = cause;
    return status;
}

void run_list_clear(struct run_list *list)
{
    for (size_t i = 0; i < list->count; i++) {
        struct run_files *run = &list->runs[i];
        words_clear(&(struct words){run->paths, run->path_count});
        free(run->name);
        free(run->folder);
    }
    free(list->runs);
    free(list->last_named);
    name_index_clear(&list->names);
    *list = (struct run_list){0};
}

const struct run_files *run_list_choose(const struct run_list *list, const char *name,
                                        struct error *err)
{
    if (list->count == 0) {
        error_set(err, "no profiles were given");
        return NULL;
    }
    const struct run_files *newest = &list->runs[list->count - 1];
    if (!name && list->count > 1)
        warnx("%zu runs found; using the newest, %s (choose another with --run ID)", list->count,
              newest->name);
    if (!name || strcmp(name, OUT_LATEST) == 0)
        return newest;
    uint32_t id = name_index_find(&list->names, name);
    if (id != INDEX_ABSENT) {
        const struct run_files *run = &list->runs[list->last_named[id]];
        if (run->namesake != INDEX_ABSENT)
            warnx("several runs are called %s; using the newest, in %s", name, run->folder);
        return run;
    }
    error_set(err, "no run called %s among the %zu found; the newest is %s", name, list->count,
              newest->name);
    return NULL;
}
