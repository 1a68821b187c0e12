#include "jobs/steps/resume.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/runner/attempt.h"
#include "jobs/runner/inputs.h"
#include "jobs/spec/hash.h"
#include "jobs/spec/job.h"
#include "jobs/steps/footprint.h"
#include "launch/slurm/allocation.h"
#include "rundir/folder/run.h"
#include "rundir/status/status.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <sys/stat.h>

char *steps_folder(struct step_list steps, size_t position)
{
    return xasprintf("%s/" RUNFILE_STEP "%s", steps.run->folder, steps.job->steps[position]->step);
}

uint64_t steps_hash(const struct job *job, size_t position)
{
    uint64_t hash = 0;
    for (size_t i = 0; i <= position; i++)
        hash = hash_of_step(job->steps[i], hash);
    return hash;
}

size_t steps_count_finished(struct step_list steps, char **change)
{
    uint64_t hash = 0;
    size_t count = 0;
    for (bool finished = true; finished && count < steps.count; count += finished) {
        const struct job *step = steps.job->steps[count];
        char *folder = steps_folder(steps, count);
        struct job_status status;
        hash = hash_of_step(step, hash);
        bool succeeded = record_read_status(folder, &status) && status.state == JOB_OK;
        finished = succeeded && footprint_has_hash(folder, hash);
        if (change && finished)
            finished = !(*change = inputs_find_change(step, folder));
        else if (change)
            *change = succeeded || !status.attempts ? xasprintf("step '%s'", step->step) : NULL;
        free(folder);
    }
    return count;
}

bool steps_can_continue(struct step_list steps, size_t position)
{
    if (position >= steps.count)
        return false;
    char *folder = steps_folder(steps, position);
    struct job_status status;
    bool is_same = record_read_status(folder, &status) &&
                   footprint_has_hash(folder, steps_hash(steps.job, position));
    bool was_stopped =
        (status.state == JOB_KILLED || status.state == JOB_RUNNING) && !*status.cause;
    free(folder);
    return is_same && (status.state == JOB_UNFINISHED ||
                       (was_stopped && (job_can_continue(steps.job) || slurm_own_restarts() > 0)));
}

/* The folders of all steps but the first KEPT, with those that the config no longer has. */
static void list_others(struct step_list steps, size_t kept, struct words *folders)
{
    struct words names = {0};
    file_list(&names, steps.run->folder, RUNFILE_STEP "*");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i] + strlen(RUNFILE_STEP);
        size_t position = 0;
        while (position < kept && strcmp(steps.job->steps[position]->step, name) != 0)
            position++;
        if (position == kept && footprint_is_step(steps.run->folder, names.items[i]))
            words_add(folders, "%s/%s", steps.run->folder, names.items[i]);
    }
    words_clear(&names);
}

/* MADE is sorted. */
static bool is_within(const struct words *made, const char *path)
{
    char *start = xstrdup(path), *slash;
    bool found;
    while (!(found = words_has(made, start)) && (slash = strrchr(start, '/')))
        *slash = '\0';
    free(start);
    return found;
}

static bool made_any(struct step_list steps, size_t position, const struct words *paths)
{
    char *folder = steps_folder(steps, position);
    struct footprint footprint = footprint_read(steps.run->folder, folder);
    bool found = false;
    words_sort(&footprint.made);
    for (size_t i = 0; i < paths->count && !found; i++)
        found = is_within(&footprint.made, paths->items[i]);
    footprint_clear(&footprint);
    free(folder);
    return found;
}

/* The first step before FROM whose files the others have changed, or FROM. */
static size_t first_spoilt(struct step_list steps, size_t from)
{
    struct words folders = {0}, changed = {0};
    list_others(steps, from, &folders);
    for (size_t i = 0; i < folders.count; i++) {
        struct footprint footprint = footprint_read(steps.run->folder, folders.items[i]);
        words_add_all(&changed, &footprint.changed);
        footprint_clear(&footprint);
    }
    size_t position = changed.count ? 0 : from;
    while (position < from && !made_any(steps, position, &changed))
        position++;
    words_clear(&changed);
    words_clear(&folders);
    return position;
}

size_t steps_clean_start(struct step_list steps, size_t from)
{
    if (from == steps.count || steps_can_continue(steps, from))
        return from;
    for (size_t earlier; (earlier = first_spoilt(steps, from)) < from;)
        from = earlier;
    return from;
}

static int move_below(const char *folder, const char *path, const char *destination,
                      struct error *err)
{
    char *from = xasprintf("%s/%s", folder, path), *to = xasprintf("%s/%s", destination, path);
    char *parent = xstrdup(to);
    struct stat info;
    int result = 0;
    /* It may have gone with a folder that an earlier step made. */
    if (lstat(from, &info) == 0 && (result = file_make_folders(dirname(parent), err)) == 0 &&
        rename(from, to) < 0)
        result = error_system(err, "moving %s", from);
    free(parent);
    free(to);
    free(from);
    return result;
}

int steps_set_aside(struct step_list steps, size_t from, struct error *err)
{
    const char *folder = steps.run->folder;
    struct words folders = {0}, paths = {0};
    list_others(steps, from + steps_can_continue(steps, from), &folders);
    for (size_t i = 0; i < folders.count; i++) {
        struct footprint footprint = footprint_read(folder, folders.items[i]);
        words_add_all(&paths, &footprint.made);
        footprint_clear(&footprint);
    }
    words_sort(&paths); /* A folder then comes before what is in it. */
    /* The steps' own folders go last, so that a move that is cut short is taken up again. */
    for (size_t i = 0; i < folders.count; i++)
        words_add(&paths, "%s", strrchr(folders.items[i], '/') + 1);
    char *earlier = paths.count ? attempt_earlier_folder(steps.run) : NULL;
    int result = 0;
    for (size_t i = 0; i < paths.count && result == 0; i++)
        result = move_below(folder, paths.items[i], earlier, err);
    free(earlier);
    words_clear(&paths);
    words_clear(&folders);
    return result;
}
