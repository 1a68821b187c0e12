#include "rundir/runs/run_folder.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/folder/files.h"
#include "rundir/runs/listing.h"
#include "rundir/runs/reader.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static char *choose_newest(const char *path)
{
    struct found_runs runs = {0};
    struct error ignored;
    runs_find(&runs, path, &ignored);
    const struct found_run *newest = runs_newest(&runs);
    if (runs.count > 1)
        warnx("%zu runs found; using the newest, %s (choose another with --run ID)", runs.count,
              newest->name);
    char *folder = xstrdup(newest ? newest->folder : path);
    runs_clear(&runs);
    return folder;
}

static char *choose_in(const char *path, const char *name, struct error *err)
{
    struct stat info;
    if (stat(path, &info) < 0) {
        error_system(err, "%s", path);
        return NULL;
    }
    if (!S_ISDIR(info.st_mode)) {
        error_set(err, "%s: not a folder", path);
        return NULL;
    }
    char *folder = name ? listing_join(path, name) : choose_newest(path);
    if (!name || stat(folder, &info) == 0)
        return folder;
    error_set(err, "%s: no run called %s there", path, name);
    free(folder);
    return NULL;
}

char *run_folder_choose(const char *path, const char *name, struct error *err)
{
    char *place = runs_locate(path), *folder = choose_in(place, name, err);
    free(place);
    return folder;
}

/* Thousands of Backtrace files come from one folder, and need not each be looked at here. */
static bool is_next_file(const struct run_input *last, const char *path)
{
    size_t length = basename(path) - path;
    return !last->is_folder && text_starts_with(path + length, RUNFILE_BACKTRACE) &&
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
        char *path = is_next ? xstrdup(paths[i]) : runs_locate(paths[i]);
        input->is_folder = !is_next && stat(path, &info) == 0 && S_ISDIR(info.st_mode);
        input->path =
            input->is_folder ? choose_in(path, count > 1 ? NULL : name, err) : xstrdup(path);
        free(path);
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
