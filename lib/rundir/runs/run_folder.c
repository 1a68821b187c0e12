#include "rundir/runs/run_folder.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/runs/reader.h"

#include <dirent.h>
#include <err.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *join(const char *folder, const char *name)
{
    return xasprintf("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

bool run_folder_is_run(const char *folder)
{
    static const char *const signs[] = {"*.prof",  "Backtrace.[0-9]*", ".live",     "exit-status",
                                        "job.log", "status.json",      "sweep.json"};
    DIR *dir = opendir(folder);
    bool found = false;
    /* Links to the runs' profiles lie beside their folders. */
    for (struct dirent *entry; dir && !found && (entry = readdir(dir));)
        for (size_t i = 0; i < COUNT_OF(signs) && entry->d_type != DT_LNK; i++)
            found |= fnmatch(signs[i], entry->d_name, 0) == 0;
    if (dir)
        closedir(dir);
    return found;
}

static size_t count_folders(const char *path)
{
    size_t count = 0;
    DIR *dir = opendir(path);
    for (struct dirent *entry; dir && (entry = readdir(dir));)
        count += entry->d_type == DT_DIR && *entry->d_name != '.';
    if (dir)
        closedir(dir);
    return count;
}

/* The run that OUT/latest points to, or NULL. */
static char *follow_latest(const char *out)
{
    char *link = join(out, "latest"), *real = realpath(link, NULL);
    char *folder = real ? join(out, basename(real)) : NULL;
    if (folder && access(folder, F_OK) < 0) {
        free(folder);
        folder = xstrdup(real);
    }
    size_t count = folder ? count_folders(out) : 0;
    if (count > 1)
        warnx("%zu runs found; using the newest, %s (choose another with --run ID)", count,
              basename(folder));
    free(real);
    free(link);
    return folder;
}

static char *choose_by_profiles(const char *path)
{
    struct run_list list = {0};
    struct error ignored;
    const struct run_files *run =
        run_list_add(&list, path, &ignored) < 0 ? NULL : run_list_choose(&list, NULL, &ignored);
    char *folder = xstrdup(run ? run->folder : path);
    run_list_clear(&list);
    return folder;
}

char *run_folder_choose(const char *path, const char *name, struct error *err)
{
    struct stat info;
    char *folder = name ? join(path, name) : xstrdup(path);
    if (stat(path, &info) < 0) {
        error_system(err, "%s", path);
    } else if (!S_ISDIR(info.st_mode)) {
        error_set(err, "%s: not a folder", path);
    } else if (stat(folder, &info) < 0) {
        error_set(err, "%s: no run called %s there", path, name);
    } else if (name) {
        return folder;
    } else {
        free(folder);
        if ((folder = follow_latest(path)))
            return folder;
        return run_folder_is_run(path) ? xstrdup(path) : choose_by_profiles(path);
    }
    free(folder);
    return NULL;
}

/* Thousands of Backtrace files come from one folder, and need not each be looked at here. */
static bool is_next_file(const struct run_input *last, const char *path)
{
    size_t length = basename(path) - path;
    return !last->is_folder && text_starts_with(path + length, "Backtrace.") &&
           basename(last->path) == last->path + length && strncmp(last->path, path, length) == 0;
}

static char *real_folder_of(const struct run_input *input)
{
    char *folder = input->is_folder ? xstrdup(input->path)
                                    : xasprintf("%.*s.", (int)(basename(input->path) - input->path),
                                                input->path);
    char *real = realpath(folder, NULL);
    if (real)
        free(folder);
    return real ? real : folder;
}

static bool is_other_run(const struct run_list *runs, const struct run_files *chosen,
                         const char *folder)
{
    for (size_t i = 0; i < runs->count; i++)
        if (strcmp(runs->runs[i].folder, folder) == 0)
            return &runs->runs[i] != chosen;
    return false;
}

static int keep_one_run(struct run_inputs *inputs, char **places, size_t place_count,
                        const char *name, struct error *err)
{
    struct run_list runs = {0};
    struct error ignored;
    for (size_t i = 0; place_count > 1 && i < place_count; i++)
        if (run_folder_is_run(places[i]))
            run_list_add(&runs, places[i], &ignored);
    const struct run_files *chosen = runs.count ? run_list_choose(&runs, name, err) : NULL;
    int status = runs.count && !chosen ? -1 : 0;
    size_t kept = 0;
    for (size_t i = 0; i < inputs->count; i++)
        if (is_other_run(&runs, chosen, places[inputs->items[i].place]))
            free(inputs->items[i].path);
        else
            inputs->items[kept++] = inputs->items[i];
    inputs->count = kept;
    inputs->folder = xstrdup(chosen ? chosen->folder : places[0]);
    run_list_clear(&runs);
    return status;
}

int run_inputs_choose(struct run_inputs *inputs, char *const *paths, size_t count, const char *name,
                      struct error *err)
{
    char **places = NULL;
    size_t place_count = 0;
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++) {
        struct stat info;
        bool is_next = i > 0 && is_next_file(&inputs->items[i - 1], paths[i]);
        struct run_input *input = APPEND(inputs->items, inputs->count);
        input->is_folder = !is_next && stat(paths[i], &info) == 0 && S_ISDIR(info.st_mode);
        input->path = input->is_folder ? run_folder_choose(paths[i], count > 1 ? NULL : name, err)
                                       : xstrdup(paths[i]);
        if (!input->path)
            status = -1;
        else if (!is_next)
            *APPEND(places, place_count) = real_folder_of(input);
        input->place = place_count - 1;
    }
    if (status == 0 && places)
        status = keep_one_run(inputs, places, place_count, name, err);
    for (size_t i = 0; i < place_count; i++)
        free(places[i]);
    free(places);
    return status;
}

void run_inputs_clear(struct run_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        free(inputs->items[i].path);
    free(inputs->items);
    free(inputs->folder);
    *inputs = (struct run_inputs){0};
}
