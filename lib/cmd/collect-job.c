#include "common/cli.h"
#include "common/error.h"
#include "common/json.h"
#include "common/memory.h"
#include "launch/slurm/allocation.h"
#include "output/collect/collect.h"
#include "output/report/report.h"
#include "output/report/secrets.h"
#include "output/verdict/summary.h"
#include "rundir/folder/files.h"
#include "rundir/runs/run_folder.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { OPTION_RUN = 256, OPTION_STATUS };

struct options {
    struct collect_options collect;
    const char *path, *run, *job;
};

static const struct argp_option option_list[] = {
    {"format", 'f', "F", 0, "print text (the default), or json as in summary.json", 0},
    {"quiet", 'q', NULL, 0, "print nothing; only write the files", 0},
    {"job", 'j', "ID", 0,
     "the Slurm job to report on, such as 1234 or 1234_5 (default: the current job, or else the "
     "newest)",
     0},
    {"run", OPTION_RUN, "ID", 0, "report only on this run in DIR", 0},
    {"exe", 'e', "FILE", 0,
     "the program, a library or a debug file, if it has moved or was stripped; may be repeated", 0},
    {"status", OPTION_STATUS, "N", 0,
     "treat the job as finished, with N as its launcher's exit status", 0},
    {0}};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    static const char *const formats[] = {"text", "json", NULL};
    struct options *options = state->input;
    if (key == 'f')
        options->collect.format = cli_choice(state, "--format", arg, formats);
    else if (key == 'q')
        options->collect.format = COLLECT_QUIET;
    else if (key == OPTION_RUN)
        options->run = arg;
    else if (key == 'j')
        options->job = arg;
    else if (key == 'e')
        *APPEND(options->collect.binaries, options->collect.binary_count) = arg;
    else if (key == OPTION_STATUS)
        options->collect.launcher_status = (int)cli_integer(state, "--status", arg, 0, 255);
    else if (key == ARGP_KEY_ARG && !options->path)
        options->path = arg;
    else if (key == ARGP_KEY_ARG)
        argp_error(state, "expected one folder, but got '%s' and '%s'", options->path, arg);
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "expected a run's folder, or a folder of runs such as out/");
    else if (key == ARGP_KEY_END && options->job &&
             (options->run || options->collect.launcher_status >= 0))
        argp_error(state, "--run and --status are for one run, so they cannot be used with --job");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options = option_list,
    .parser = parse_option,
    .args_doc = "DIR",
    .doc = "Say how a job ended: which rank, which line and why, and where its time went.\v"
           "DIR is a run's folder, or a folder of runs. The job may have finished, been killed, or "
           "still be running. If it has several steps, all are listed, and the verdict is that of "
           "the first step that failed.\n\n"
           "Three files are written in the run's folder: summary.json, report.html, and "
           "symbols.txt, which keeps the run readable after a rebuild or on another machine. For a "
           "sweep's folder, a table of the cases is printed and saved as cases.csv. The exit "
           "status is 0 if this command worked, even if the job failed.\n\n"
           "Examples:\n"
           "  collect-job out/\n"
           "  collect-job --job 1234 out/\n"
           "  collect-job --format json out/heat-1234 | jq .where"};

static int collect_sweep(const struct options *options, const char *folder, struct error *err)
{
    struct case_table *table = cases_read(folder, secrets_are_in, err);
    if (!table)
        return -1;
    json_t *summary = cases_json(table);
    bool is_saved = summary_write(folder, summary, err) == 0 && report_write_sweep(table, err) == 0;
    if (options->collect.format == COLLECT_TEXT)
        cases_print(stdout, table);
    else if (options->collect.format == COLLECT_JSON)
        json_print(stdout, json_incref(summary));
    if (options->collect.format == COLLECT_TEXT && is_saved)
        printf("\n" VERDICT_LAST_LINE "%s: " RUNFILE_SUMMARY ", " RUNFILE_REPORT ", " RUNFILE_CASES
               "\n",
               folder);
    json_decref(summary);
    cases_destroy(table);
    return is_saved ? 0 : -1;
}

static int collect_one(const struct options *options, struct error *err)
{
    char *folder = run_folder_choose(options->path, options->run, err);
    int status = -1;
    if (folder && cases_folder_is_sweep(folder))
        status = collect_sweep(options, folder, err);
    else if (folder && collect_has_steps(folder))
        status = collect_steps(folder, &options->collect, err);
    else if (folder && options->collect.launcher_status < 0 && !run_folder_is_run(folder))
        error_set(err, "%s: no run there: the folder has no profile, Backtrace file or job log",
                  folder);
    else if (folder)
        status = collect_run(folder, &options->collect, err);
    free(folder);
    return status;
}

/* A stray log does not make a run of a folder that runs have been put in. */
static bool names_one_run(const struct options *options)
{
    struct stat info;
    char *link = xasprintf("%s/" OUT_LATEST, options->path);
    bool is_run = lstat(link, &info) < 0 && run_folder_is_run(options->path);
    free(link);
    return options->run || options->collect.launcher_status >= 0 || (is_run && !options->job);
}

/* A task of an array has two ids, and its runs may give either. */
static int find_own_steps(struct found_runs *steps, const struct options *options,
                          struct error *err)
{
    char *number = xasprintf("%lld", (long long)slurm_job_number());
    int status = runs_find_job(steps, options->path, slurm_own_job(), err);
    if (status < 0 && errno == ENOENT && strcmp(number, slurm_own_job()) != 0)
        status = runs_find_job(steps, options->path, number, err);
    if (status < 0 && errno == ENOENT)
        collect_unstarted_job(slurm_own_job(), options->path, &options->collect);
    free(number);
    return status;
}

static int collect(const struct options *options, struct error *err)
{
    if (names_one_run(options))
        return collect_one(options, err);
    struct found_runs steps = {0};
    int status = !options->job && *slurm_own_job()
                     ? find_own_steps(&steps, options, err)
                     : runs_find_job(&steps, options->path, options->job, err);
    if (status < 0)
        return -1;
    if (cases_folder_is_sweep(steps.items[0].folder))
        status = collect_sweep(options, steps.items[0].folder, err);
    else if (!*steps.items[0].job && !*steps.items[0].array_task)
        status = collect_one(options, err);
    else
        status = collect_job(&steps, &options->collect, err);
    runs_clear(&steps);
    return status;
}

int main(int argc, char **argv)
{
    struct options options = {.collect.launcher_status = -1};
    struct error err;
    cli_parse(&argp, argc, argv, 0, &options);
    int status = collect(&options, &err) == 0 ? EXIT_SUCCESS : cli_fail(&err);
    free(options.collect.binaries);
    return cli_finish(status);
}
