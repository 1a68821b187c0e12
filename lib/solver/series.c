#include "solver/series.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"

#include <ctype.h>
#include <ftw.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LEAST_DIGITS = 5, ABANDONED_AFTER_S = 3600 };

bool series_is_due(const struct series *series, int64_t step)
{
    return series->interval > 0 && step % series->interval == 0;
}

int64_t series_steps_to_next(const struct series *series, int64_t step)
{
    return series->interval > 0 ? series->interval - step % series->interval : INT64_MAX;
}

char *series_name(const struct series *series, int64_t step, const char *suffix)
{
    return xasprintf("%s%0*" PRId64 "%s", series->prefix, LEAST_DIGITS, step, suffix);
}

static char *folder_of(const struct series *series)
{
    size_t length = basename(series->prefix) - series->prefix;
    return length ? xstrndup(series->prefix, length) : xstrdup(".");
}

/* The step that series_name would give NAME, or -1. */
static int64_t step_of(const struct series *series, const char *name, const char *suffix)
{
    const char *stem = basename(series->prefix);
    if (!text_starts_with(name, stem))
        return -1;
    int64_t step = strtoll(name + strlen(stem), NULL, 10);
    char *expected = series_name(series, step, suffix);
    bool same = strcmp(basename(expected), name) == 0;
    free(expected);
    return same ? step : -1;
}

void series_find_latest(const struct series *series, const char *suffix, char path[PATH_MAX])
{
    char *folder = folder_of(series);
    struct words names = {0};
    file_list(&names, folder, "*");
    free(folder);
    *path = '\0';
    int64_t latest = -1;
    for (size_t i = 0; i < names.count; i++) {
        int64_t step = step_of(series, names.items[i], suffix);
        latest = step > latest ? step : latest;
    }
    words_clear(&names);
    if (latest < 0)
        return;
    char *name = series_name(series, latest, suffix);
    snprintf(path, PATH_MAX, "%s", name);
    free(name);
}

int series_make_folder(const struct series *series, struct error *err)
{
    char *folder = folder_of(series);
    int status = file_make_folders(folder, err);
    if (status == 0 && access(folder, W_OK) < 0)
        status = error_system(err, "writing in %s", folder);
    free(folder);
    return status;
}

static int is_recent(const char *path, const struct stat *info, int type, struct FTW *place)
{
    (void)path, (void)place;
    return type == FTW_NS || info->st_mtime > time(NULL) - ABANDONED_AFTER_S;
}

void series_remove_abandoned(const struct series *series)
{
    char *folder = folder_of(series);
    const char *stem = basename(series->prefix);
    struct words names = {0};
    file_list(&names, folder, ".*[0-9][0-9][0-9][0-9][0-9].*-*.part");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i] + 1;
        char *path = xasprintf("%s/.%s", folder, name);
        struct error ignored;
        if (text_starts_with(name, stem) && isdigit((unsigned char)name[strlen(stem)]) &&
            nftw(path, is_recent, 4, FTW_PHYS) == 0)
            file_remove_tree(path, &ignored);
        free(path);
    }
    words_clear(&names);
    free(folder);
}
