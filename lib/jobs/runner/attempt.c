#include "jobs/runner/attempt.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"
#include "rundir/folder/access.h"
#include "rundir/folder/run.h"
#include "rundir/status/status.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *link_beside_sweep(const struct run *run, const char *profile)
{
    int sweep = (int)(strlen(run->folder) - strlen(run->name) - 1);
    return xasprintf("%.*s.%s.%s", sweep, run->folder, run->name, profile);
}

void attempt_link_profiles(const struct run *run)
{
    char *sweep = xstrndup(run->folder, strlen(run->folder) - strlen(run->name) - 1);
    char *whole = xasprintf("%s" RUNFILE_PROFILE, sweep);
    struct words names = {0};
    if (access(whole, F_OK) < 0)
        file_list(&names, run->folder, "*" RUNFILE_PROFILE);
    for (size_t i = 0; i < names.count; i++) {
        char *link = link_beside_sweep(run, names.items[i]);
        char *target = xasprintf("%s/%s/%s", basename(sweep), run->name, names.items[i]);
        (void)!symlink(target, link);
        free(target);
        free(link);
    }
    words_clear(&names);
    free(whole);
    free(sweep);
}

/* They would be left pointing at nothing. */
static void remove_links(const struct run *run, const char *profile)
{
    char *links[] = {xasprintf("%s.%s", run->folder, profile), link_beside_sweep(run, profile)};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        char target;
        if (readlink(links[i], &target, 1) > 0)
            unlink(links[i]);
        free(links[i]);
    }
}

/* With no DESTINATION, only remove the links to them. */
static int take_files(const struct run *run, const char *destination, struct error *err)
{
    int result = 0;
    struct words names = {0};
    file_list(&names, run->folder, "*");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!run_file_is(name, RUN_FILE_OF_ATTEMPT))
            continue;
        char *from = xasprintf("%s/%s", run->folder, name);
        char *to = destination ? xasprintf("%s/%s", destination, name) : NULL;
        if (text_ends_with(name, RUNFILE_PROFILE))
            remove_links(run, name);
        if (to && access(to, F_OK) != 0 && rename(from, to) < 0)
            result = error_system(err, "moving %s", from);
        free(to);
        free(from);
    }
    words_clear(&names);
    return result;
}

int attempt_set_aside(const struct run *run, int number, struct error *err)
{
    if (!number)
        return 0;
    char *folder = xasprintf("%s/" RUNFILE_ATTEMPT "%d", run->folder, number);
    int result = run_subfolder_make(run->folder, basename(folder)) < 0
                     ? error_system(err, "creating %s", folder)
                     : take_files(run, folder, err);
    free(folder);
    return result;
}

int attempt_retire(const struct run *run, struct error *err)
{
    int parent = (int)(strlen(run->folder) - strlen(run->name));
    char *earlier = xasprintf("%.*s" RUNFILE_EARLIER, parent, run->folder), *to = NULL;
    for (int number = 1; !to || access(to, F_OK) == 0; number++) {
        free(to);
        to = xasprintf("%s/%s.%d", earlier, run->name, number);
    }
    int result = file_make_folders(earlier, err) < 0 ? -1 : take_files(run, NULL, err);
    if (result == 0 && rename(run->folder, to) < 0)
        result = error_system(err, "moving %s", run->folder);
    free(to);
    free(earlier);
    return result;
}
