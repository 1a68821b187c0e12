#include "jobs/runner/attempt.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "common/words.h"
#include "rundir/folder/access.h"
#include "rundir/folder/run.h"
#include "rundir/status/status.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int attempt_name_run(struct run *run, const struct config *config, const char *out,
                     const char *name, struct error *err)
{
    bool share = false;
    if (config_boolean(config_find(config, "share"), &share, err) < 0)
        return -1;
    if (config_find(config, "share"))
        setenv("RANKWISE_SHARE", share ? "1" : "0", true);
    unsetenv("RANKWISE_RUN"); /* It would be that of a job that we are in. */
    if (run_choose(run, out, name, NULL) == 0)
        return 0;
    if (errno == EINVAL)
        return error_set(
            err, "a run's name may have only letters, digits and - _ + =, so it cannot be '%s'",
            name);
    return error_system(err, "%s", out);
}

char *attempt_parent_folder(const struct run *run)
{
    return xstrndup(run->folder, strlen(run->folder) - strlen(run->name) - 1);
}

int attempt_claim(const struct run *run)
{
    char *out = attempt_parent_folder(run);
    int claim = record_claim(out, run->name);
    free(out);
    return claim;
}

static char *link_beside_sweep(const struct run *run, const char *profile)
{
    int sweep = (int)(strlen(run->folder) - strlen(run->name) - 1);
    return xasprintf("%.*s.%s.%s", sweep, run->folder, run->name, profile);
}

void attempt_link_profiles(const struct run *run)
{
    char *sweep = attempt_parent_folder(run);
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

void attempt_unlink_profiles(const struct run *run)
{
    struct error ignored;
    take_files(run, NULL, &ignored);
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

char *attempt_earlier_folder(const struct run *run)
{
    char *parent = attempt_parent_folder(run), *folder = NULL;
    for (int number = 1; !folder || access(folder, F_OK) == 0; number++) {
        free(folder);
        folder = xasprintf("%s/" RUNFILE_EARLIER "/%s.%d", parent, run->name, number);
    }
    free(parent);
    return folder;
}

int attempt_retire(const struct run *run, struct error *err)
{
    char *parent = attempt_parent_folder(run), *to = attempt_earlier_folder(run);
    int result = run_subfolder_make(parent, RUNFILE_EARLIER) < 0
                     ? error_system(err, "creating %s", to)
                     : take_files(run, NULL, err);
    if (result == 0 && rename(run->folder, to) < 0)
        result = error_system(err, "moving %s", run->folder);
    free(to);
    free(parent);
    return result;
}
