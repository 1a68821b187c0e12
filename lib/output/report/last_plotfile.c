/* Finding the last plotfile that a run wrote, wherever it put it. */
#include "output/report/sections.h"

#include "common/memory.h"
#include "common/words.h"
#include "plotfile/fields/series.h"
#include "rundir/status/status.h"

#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_FOLDERS = 8, CLOCK_SLACK_S = 2 };

/* The folders in which it wrote plotfiles. Those are renamed once whole, so only the place holds.
 */
static void add_written_folders(const struct profile *profile, struct words *folders)
{
    for (size_t i = 0; i < profile->file_count && folders->count < MOST_FOLDERS; i++) {
        const struct file_row *file = &profile->files[i];
        const char *level = strstr(file->path, "/Level_0/");
        if (!level || !file->written.bytes)
            continue;
        char *plotfile = xstrndup(file->path, level - file->path), *folder = dirname(plotfile);
        if (!words_has(folders, folder))
            words_add(folders, "%s", folder);
        words_sort(folders);
        free(plotfile);
    }
}

/* The last by step, of those written between FROM_S and TO_S. The caller frees it. */
static char *last_in(char *folder, double from_s, double to_s)
{
    struct series series = series_gather(&folder, 1);
    char *last = NULL;
    for (size_t i = series.is_series ? series.count : 0; i-- > 0 && !last;) {
        char *header = xasprintf("%s/Header", series.paths[i]);
        struct stat info;
        if (stat(header, &info) == 0 && (double)info.st_mtime >= from_s &&
            (double)info.st_mtime <= to_s)
            last = xstrdup(series.paths[i]);
        free(header);
    }
    series_free(&series);
    return last;
}

char *report_last_plotfile(const struct verdict *verdict)
{
    char *work = xasprintf("%s/%s", verdict->folder, RUNFILE_WORK);
    char *last = last_in(verdict->folder, 0, INFINITY);
    const struct profile *profile = verdict->profile;
    if (!last && profile) {
        /* Other runs may write there too, and staged plotfiles are older. */
        double start_s = (double)profile->start_unix_ns / 1e9;
        struct words folders = {0};
        words_add(&folders, "%s", work);
        add_written_folders(profile, &folders);
        for (size_t i = 0; i < folders.count && !last; i++)
            last = last_in(folders.items[i], start_s - CLOCK_SLACK_S,
                           start_s + profile->wall_s.max + CLOCK_SLACK_S);
        words_clear(&folders);
    }
    free(work);
    return last;
}
