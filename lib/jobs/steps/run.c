#include "jobs/steps/run.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/runner/attempt.h"
#include "jobs/runner/inputs.h"
#include "jobs/runner/runner.h"
#include "jobs/spec/job.h"
#include "jobs/steps/footprint.h"
#include "jobs/steps/shared.h"
#include "rundir/folder/access.h"

#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <sysexits.h>
#include <unistd.h>

/* Whatever the step wrote is no input of the steps before it, even if they name it too. */
static void record_inputs(const struct runner *runner, struct step_list steps, size_t position,
                          const struct run *run)
{
    struct words outputs = {0};
    struct error err;
    if (inputs_record(steps.job->steps[position], run, &outputs, &err) < 0)
        runner_remark(runner, "%s", err.text);
    for (size_t i = 0; i < position && outputs.count; i++) {
        char *folder = steps_folder(steps, i);
        if (inputs_forget(folder, &outputs, &err) < 0)
            runner_remark(runner, "%s", err.text);
        free(folder);
    }
    words_clear(&outputs);
}

struct step_run {
    struct assignment assignment; /* first, so that the runner's leads here */
    struct step_list steps;
    size_t position;
};

/* The records are whole before the step's status says that it has ended. */
static int launch_step(struct runner *runner, struct error *err)
{
    const struct step_run *step = (const struct step_run *)runner->assignment;
    const struct run *run = &step->assignment.run;
    if (runner_launch(runner, err) < 0)
        return -1;
    attempt_unlink_profiles(run); /* They would pass for the case's own. */
    if (runner->status->state != JOB_OK && runner->status->state != JOB_FAILED)
        return 0;
    record_inputs(runner, step->steps, step->position, run);
    return footprint_end(step->steps.run->folder, run->folder, &runner->job->filled, err);
}

static void follow_step(struct runner *runner, const char *name, const struct job_status *step)
{
    struct job_status *status = runner->status;
    bool is_for_later = step->state == JOB_KILLED && !runner->ending;
    status->state = is_for_later ? JOB_UNFINISHED : step->state;
    status->exit_status = is_for_later ? EX_TEMPFAIL : step->exit_status;
    runner_remark(runner, "step '%s': %s, %s; its output is in " RUNFILE_STEP "%s/" RUNFILE_LOG,
                  name, JOB_STATE_NAMES[status->state], text_seconds(step->elapsed_s).text, name);
}

static int run_step(struct runner *runner, struct step_list steps, size_t position,
                    struct error *err)
{
    const struct job *job = steps.job->steps[position];
    const char *folder = steps.run->folder;
    struct step_run step = {
        {.is_case = true, .parent = runner, .launch = launch_step}, steps, position};
    struct run *run = &step.assignment.run;
    char *name = xasprintf(RUNFILE_STEP "%s", job->step);
    int result = attempt_name_run(run, job->config, folder, name, err);
    free(name);
    if (result == 0 && run_folder_make(run->folder, run->shared) < 0)
        return error_system(err, "creating %s", run->folder);
    struct job_status status;
    uint64_t hash = steps_hash(steps.job, position);
    if (result < 0 ||
        (!footprint_has_hash(run->folder, hash) &&
         footprint_begin(folder, run->folder, hash, err) < 0) ||
        runner_run(job, &step.assignment, &status, err) < 0)
        return -1;
    follow_step(runner, job->step, &status);
    return 0;
}

/* -1 if the job is stopped first. All of a pack's cases together ask some 20 times a second. */
static int wait_for_claim(struct runner *runner, const struct run *run)
{
    enum { TICK_MS = 50 };
    int claim = attempt_claim(run);
    if (claim < 0)
        runner_remark(runner, "waiting for another case to finish %s", run->folder);
    for (int64_t waited = 0, next = 1; claim < 0 && !runner_must_stop(runner); waited++) {
        poll(NULL, 0, TICK_MS);
        if (waited < next)
            continue;
        claim = attempt_claim(run);
        next = waited + (int64_t)fmax(job_launches(), fmin((double)waited / 10, 100));
    }
    return claim;
}

static int run_list(struct runner *runner, struct step_list steps, size_t shared,
                    struct error *err);

static void follow_shared(struct runner *runner, struct step_list steps)
{
    size_t position = steps_count_finished(steps, NULL);
    char *folder = steps_folder(steps, position);
    struct job_status status;
    record_read_status(folder, &status);
    follow_step(runner, steps.job->steps[position]->step, &status);
    free(folder);
}

/* Bring the first COUNT steps into FOLDER, having run them if no other case has. */
static int take_shared(struct runner *runner, size_t count, const char *folder, struct error *err)
{
    struct run run;
    struct step_list steps = {runner->job, count, &run};
    char *sweep = attempt_parent_folder(&runner->assignment->run);
    int result = shared_name(runner->job, count, sweep, &run, err);
    if (result == 0 && run_subfolder_make(sweep, RUNFILE_SHARED_STEPS) < 0)
        result = error_system(err, "creating %s", run.folder);
    free(sweep);
    int claim = result == 0 ? wait_for_claim(runner, &run) : -1;
    if (claim < 0)
        return result;
    if (run_folder_make(run.folder, run.shared) < 0)
        result = error_system(err, "creating %s", run.folder);
    else if (shared_has_failed(steps))
        follow_shared(runner, steps);
    else
        result = run_list(runner, steps, count - 1, err);
    close(claim);
    enum job_state state = runner->status->state;
    if (result < 0 || (state != JOB_OK && state != JOB_FAILED))
        return result;
    return shared_copy(&run, folder, state == JOB_OK, err);
}

/* The first SHARED steps are copied in. A shared folder's inputs were looked at as the sweep was
 * prepared, and it must not change under the cases that copy it. */
static int run_list(struct runner *runner, struct step_list steps, size_t shared, struct error *err)
{
    char *change = NULL;
    bool is_case = steps.run == &runner->assignment->run;
    size_t from = steps_clean_start(steps, steps_count_finished(steps, is_case ? &change : NULL));
    free(change);
    from = from < shared ? 0 : from;
    runner->status->state = JOB_OK;
    if (steps_set_aside(steps, from, err) < 0 ||
        (from < shared && take_shared(runner, shared, steps.run->folder, err) < 0))
        return -1;
    for (size_t i = from < shared ? shared : from;
         i < steps.count && runner->status->state == JOB_OK; i++)
        if (!runner_must_stop(runner) && run_step(runner, steps, i, err) < 0)
            return -1;
    return 0;
}

/* The case stands for its costliest step where profiles are compared, as in a scaling study. */
static void link_main_profile(struct step_list steps)
{
    char *main_folder = NULL;
    double most = -1;
    for (size_t i = 0; i < steps.count; i++) {
        const struct job *step = steps.job->steps[i];
        char *folder = steps_folder(steps, i);
        struct job_status status;
        bool is_own = i >= steps.job->shared_steps || steps.job->shared_steps == steps.count;
        if (is_own && record_read_status(folder, &status) &&
            status.elapsed_s * (double)(step->ranks * step->threads) > most) {
            most = status.elapsed_s * (double)(step->ranks * step->threads);
            free(main_folder);
            main_folder = xstrdup(folder);
        }
        free(folder);
    }
    struct words names = {0};
    if (main_folder)
        file_list(&names, main_folder, "*" RUNFILE_PROFILE);
    words_add(&names, RUNFILE_SYMBOLS);
    words_add(&names, RUNFILE_BUILD);
    for (size_t i = 0; main_folder && i < names.count; i++) {
        char *from = xasprintf("%s/%s", main_folder, names.items[i]);
        char *to = xasprintf("%s/%s", steps.run->folder, names.items[i]);
        (void)!link(from, to);
        free(to);
        free(from);
    }
    words_clear(&names);
    free(main_folder);
}

int steps_run(struct runner *runner, struct error *err)
{
    const struct job *job = runner->job;
    struct step_list steps = {job, job->step_count, &runner->assignment->run};
    if (run_list(runner, steps, job->shared_steps, err) < 0)
        return -1;
    link_main_profile(steps);
    return 0;
}
