/* job-runner: what the scripts that run-job writes call, through job.sh. It is not for people.
 *
 *     job-runner run SCRIPT [RUN]      run a job; its config is on descriptor 3
 *     job-runner task CASES            as task N of an array, run the Nth of CASES; likewise
 *     job-runner pack AT_ONCE          run a sweep's remaining cases here; likewise
 *     job-runner work CONTROL PLACE    run one of those
 *     job-runner build FOLDER PROGRAM  record its build-id in the run's FOLDER
 *     job-runner fill FOLDER           write the run's templates, here
 *     job-runner fail FOLDER CAUSE     record why the run ends before its program starts
 */
#include "common/cli.h"
#include "common/config/config.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/text.h"
#include "jobs/runner/prepare.h"
#include "jobs/runner/runner.h"
#include "jobs/runner/signals.h"
#include "jobs/spec/job.h"
#include "jobs/spec/sweep.h"
#include "jobs/spec/template.h"
#include "jobs/sweep/pack.h"
#include "jobs/sweep/progress.h"
#include "launch/slurm/allocation.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CONFIG_DESCRIPTOR = 3 };

static struct config *read_config(struct error *err)
{
    char *text = file_read_text("/dev/fd/3", CONFIG_MOST_BYTES, err);
    struct config *config = text ? config_parse_yaml(text, "the script's config", err) : NULL;
    close(CONFIG_DESCRIPTOR);
    free(text);
    return config;
}

/* A script that was piped to bash cannot be read again, and is written afresh from its config. */
static char *read_script(const char *path)
{
    struct stat info;
    struct error ignored;
    bool is_file = stat(path, &info) == 0 && S_ISREG(info.st_mode);
    return is_file ? file_read_text(path, 4 * (size_t)CONFIG_MOST_BYTES, &ignored) : NULL;
}

static int run(char **arguments, struct error *err)
{
    struct job *job = job_create(read_config(err), err);
    char *script = read_script(arguments[0]);
    /* Slurm runs a batch script from a copy with this name. */
    struct assignment assignment = {.script = script,
                                    .is_batch_job = text_ends_with(arguments[0], "/slurm_script")};
    int status = -1;
    if (job && runner_choose_run(job, arguments[1], &assignment.run, err) == 0)
        status = runner_claim_and_run(job, &assignment, err);
    free(script);
    job_destroy(job);
    return status;
}

static int32_t nth_case(const char *cases, int64_t left)
{
    struct rankset set = {0};
    struct error ignored;
    int32_t index = -1;
    if (rankset_parse(&set, cases, &ignored) == 0)
        while (left-- >= 0 && (index = rankset_next(&set, index)) >= 0)
            continue;
    rankset_clear(&set);
    return index;
}

static int task(char **arguments, struct error *err)
{
    struct sweep *sweep = sweep_create(read_config(err), err);
    int32_t index = nth_case(arguments[0], slurm_own_array_task());
    int result = -1;
    if (sweep && slurm_own_array_task() < 0)
        error_set(err, "submit this script with sbatch");
    else if (sweep && (index < 0 || (size_t)index >= sweep->count))
        error_set(err, "the sweep has no case for task %" PRId64, slurm_own_array_task());
    else if (sweep)
        result = progress_run_task(sweep, index, err);
    sweep_destroy(sweep);
    return result;
}

static int pack(char **arguments, struct error *err)
{
    struct sweep *sweep = sweep_create(read_config(err), err);
    struct survey survey = {.resuming = slurm_own_restarts() > 0};
    struct progress progress = {0};
    int status = -1;
    if (sweep && progress_survey(&progress, sweep, &survey, err) == 0)
        status = pack_run(&progress, strtoul(arguments[0], NULL, 10), err);
    progress_clear(&progress);
    sweep_destroy(sweep);
    return status;
}

static int work(char **arguments, struct error *err)
{
    return pack_work(arguments[0], strtoll(arguments[1], NULL, 10), err);
}

static int fail(char **arguments, struct error *err)
{
    struct job_status status;
    record_read_status(arguments[0], &status);
    snprintf(status.cause, sizeof status.cause, "%s", arguments[1]);
    warnx("%s", arguments[1]);
    return record_write_status(arguments[0], &status, err);
}

static int build(char **arguments, struct error *err)
{
    enum { EXIT_NOT_FOUND = 127 };
    char *path = process_find(arguments[1]);
    if (!path) {
        char *cause = xasprintf("there is no program '%s' to run", arguments[1]);
        fail((char *[]){arguments[0], cause}, err);
        free(cause);
        return EXIT_NOT_FOUND;
    }
    int result = record_write_build(arguments[0], path, err);
    free(path);
    return result;
}

static int fill(char **arguments, struct error *err)
{
    char *path = xasprintf("%s/" RUNFILE_CONFIG, arguments[0]);
    const char *run_folder = getenv("RANKWISE_RUN_DIR");
    struct job *job = job_create(config_read_yaml(path, err), err);
    int result = job ? templates_write(job, run_folder ? run_folder : arguments[0], err) : -1;
    job_destroy(job);
    free(path);
    if (result == 0)
        return 0;
    char *cause = xasprintf("a template could not be filled in: %s", err->text);
    fail((char *[]){arguments[0], cause}, err);
    free(cause);
    return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        int least_arguments;
        int (*function)(char **arguments, struct error *err);
    } commands[] = {{"run", 1, run},     {"task", 1, task}, {"pack", 1, pack}, {"work", 2, work},
                    {"build", 2, build}, {"fill", 1, fill}, {"fail", 2, fail}};
    struct error err;
    program_invocation_short_name = "run-job";
    job_signals_hold();
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (argc >= 2 + commands[i].least_arguments && strcmp(argv[1], commands[i].name) == 0) {
            int status = commands[i].function(argv + 2, &err);
            return status < 0 ? cli_fail(&err) : status;
        }
    warnx("job-runner is for the scripts that run-job writes");
    return EXIT_MISUSE;
}
