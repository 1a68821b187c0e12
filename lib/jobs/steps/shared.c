#include "jobs/steps/shared.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "jobs/runner/attempt.h"
#include "jobs/spec/job.h"
#include "jobs/steps/footprint.h"
#include "rundir/folder/run.h"
#include "rundir/status/status.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

int shared_name(const struct job *job, size_t count, const char *sweep, struct run *run,
                struct error *err)
{
    char *out = xasprintf("%s/" RUNFILE_SHARED_STEPS, sweep);
    char *name =
        xasprintf("%s-%016" PRIx64, job->steps[count - 1]->step, steps_hash(job, count - 1));
    int result = attempt_name_run(run, job->config, out, name, err);
    free(name);
    free(out);
    return result;
}

bool shared_has_failed(struct step_list steps)
{
    struct job_status status = {.state = JOB_OK};
    for (size_t i = 0; i < steps.count && status.state == JOB_OK; i++) {
        char *folder = steps_folder(steps, i);
        record_read_status(folder, &status);
        free(folder);
    }
    return status.state == JOB_FAILED;
}

static bool is_out_of_date(struct step_list steps)
{
    char *change = NULL;
    bool differs = steps_count_finished(steps, &change) < steps_count_finished(steps, NULL);
    free(change);
    return differs;
}

int shared_prepare(const struct job *job, const char *sweep, bool force, struct error *err)
{
    int result = 0;
    for (size_t count = 1; count <= job->shared_steps && result == 0; count++) {
        struct run run;
        struct step_list steps = {job, count, &run};
        if (shared_name(job, count, sweep, &run, err) < 0)
            return -1;
        int claim = access(run.folder, F_OK) == 0 ? attempt_claim(&run) : -1;
        if (claim < 0)
            continue;
        if (force || shared_has_failed(steps) || is_out_of_date(steps))
            result = attempt_retire(&run, err);
        close(claim);
    }
    return result;
}

/* Half a copy must not pass for a finished step. */
static void settle_copy(const char *folder, const char *step, bool is_whole)
{
    struct error ignored;
    char *copy = xasprintf("%s/%s", folder, step);
    if (is_whole)
        record_write_file(copy, RUNFILE_COPY, "", &ignored);
    else
        file_remove_tree(copy, &ignored);
    free(copy);
}

int shared_copy(const struct run *shared, const char *folder, bool with_files, struct error *err)
{
    enum { TIMEOUT_S = 7 * 86400 };
    struct words names = {0}, command = {0};
    file_list(&names, shared->folder, "*");
    words_split(&command, "cp -RPf --preserve=mode,timestamps --reflink=auto -t", " ");
    words_append(&command, folder, "--", NULL);
    size_t start = command.count;
    for (size_t i = 0; with_files && i < names.count; i++)
        if (footprint_covers(shared->folder, names.items[i]))
            words_add(&command, "%s/%s", shared->folder, names.items[i]);
    /* These say that the steps are done, so they come last. */
    for (size_t i = 0; i < names.count; i++)
        if (footprint_is_step(shared->folder, names.items[i]))
            words_add(&command, "%s/%s", shared->folder, names.items[i]);
    struct printed printed = {0};
    int status =
        command.count > start ? process_capture(command.items, "", TIMEOUT_S, &printed) : 0;
    if (status)
        error_set(err, "copying %s: %s", shared->folder,
                  status > 0 ? text_trim(printed.err) : "cp did not run");
    for (size_t i = 0; i < names.count; i++)
        if (footprint_is_step(shared->folder, names.items[i]))
            settle_copy(folder, names.items[i], status == 0);
    free(printed.out);
    free(printed.err);
    words_clear(&command);
    words_clear(&names);
    return status ? -1 : 0;
}
