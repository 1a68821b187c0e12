#include "solver/schedule.h"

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

bool schedule_is_due(const struct schedule *schedule, int64_t step)
{
    return schedule->interval > 0 && step % schedule->interval == 0;
}

int64_t schedule_steps_to_next(const struct schedule *schedule, int64_t step)
{
    return schedule->interval > 0 ? schedule->interval - step % schedule->interval : INT64_MAX;
}

char *schedule_name(const struct schedule *schedule, int64_t step, const char *suffix)
{
    return xasprintf("%s%0*" PRId64 "%s", schedule->prefix, LEAST_DIGITS, step, suffix);
}

static char *folder_of(const struct schedule *schedule)
{
    size_t length = basename(schedule->prefix) - schedule->prefix;
    return length ? xstrndup(schedule->prefix, length) : xstrdup(".");
}

/* The step that schedule_name would give NAME, or -1. */
static int64_t step_of(const struct schedule *schedule, const char *name, const char *suffix)
{
    const char *stem = basename(schedule->prefix);
    if (!text_starts_with(name, stem))
        return -1;
    int64_t step = strtoll(name + strlen(stem), NULL, 10);
    char *expected = schedule_name(schedule, step, suffix);
    bool same = strcmp(basename(expected), name) == 0;
    free(expected);
    return same ? step : -1;
}

void schedule_find_latest(const struct schedule *schedule, const char *suffix, char path[PATH_MAX])
{
    char *folder = folder_of(schedule);
    struct words names = {0};
    file_list(&names, folder, "*");
    free(folder);
    *path = '\0';
    int64_t latest = -1;
    for (size_t i = 0; i < names.count; i++) {
        int64_t step = step_of(schedule, names.items[i], suffix);
        latest = step > latest ? step : latest;
    }
    words_clear(&names);
    if (latest < 0)
        return;
    char *name = schedule_name(schedule, latest, suffix);
    snprintf(path, PATH_MAX, "%s", name);
    free(name);
}

int schedule_make_folder(const struct schedule *schedule, struct error *err)
{
    char *folder = folder_of(schedule);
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

void schedule_remove_abandoned(const struct schedule *schedule)
{
    char *folder = folder_of(schedule);
    const char *stem = basename(schedule->prefix);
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
