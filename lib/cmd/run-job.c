#include "common/cli.h"
#include "common/config/config.h"
#include "common/error.h"
#include "common/text.h"
#include "common/words.h"
#include "jobs/import/import.h"
#include "jobs/spec/load.h"
#include "jobs/submit/request.h"

#include <stdlib.h>
#include <string.h>

enum {
    KEY_LOCAL = 256,
    KEY_OUT,
    KEY_RUN,
    KEY_SITE,
    KEY_SET,
    KEY_AFTER,
    KEY_FORCE,
    KEY_UNCHECKED,
    KEY_FROM
};

struct options {
    struct job_sources sources;
    struct request request;
    const char *script;
};

static const struct argp_option option_list[] = {
    {"local", KEY_LOCAL, NULL, 0,
     "Do not submit; run on this machine, or in the current allocation", 0},
    {"dry-run", 'n', NULL, 0, "Print the batch script and stop; needs no Slurm", 0},
    {"wait", 'w', NULL, 0, "Follow the job, and exit with its status", 0},
    {"out", KEY_OUT, "DIR", 0, "Make the job's folder in DIR (default: out)", 0},
    {"run", KEY_RUN, "NAME", 0, "Name the run's folder; if it exists, continue that run", 0},
    {"set", KEY_SET, "KEY=VALUE", 0, "Set a key, as KEY=VALUE after the job file does", 0},
    {"site", KEY_SITE, "FILE", 0,
     "Take defaults from FILE (default: $RANKWISE_SITE, or ~/.config/rankwise/site.yaml)", 0},
    {"after", KEY_AFTER, "JOB", 0, "Start once this job, by id or by name, has succeeded", 0},
    {"force", KEY_FORCE, NULL, 0, "Run all of a sweep's cases again, even the finished ones", 0},
    {"unchecked", KEY_UNCHECKED, NULL, 0,
     "Skip the checks that the program and its files exist and that Slurm accepts the job", 0},
    {"from", KEY_FROM, "SCRIPT", 0, "Convert this batch script to a job file, print it, and stop",
     0},
    {0}};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    struct options *options = state->input;
    struct request *request = &options->request;
    switch (key) {
    case KEY_LOCAL:
        request->mode = request->mode == DRY_RUN ? DRY_RUN : LOCAL;
        return 0;
    case 'n':
        request->mode = DRY_RUN;
        return 0;
    case 'w':
        request->wait = true;
        return 0;
    case KEY_FORCE:
        request->force = true;
        return 0;
    case KEY_UNCHECKED:
        request->unchecked = true;
        return 0;
    case KEY_RUN:
        request->run = arg;
        return 0;
    case KEY_FROM:
        options->script = arg;
        return 0;
    case KEY_SITE:
        options->sources.site = arg;
        return 0;
    case KEY_OUT:
        words_add(&options->sources.overrides, "out=%s", arg);
        return 0;
    case KEY_AFTER:
        words_add(&options->sources.after, "%s", arg);
        return 0;
    case ARGP_KEY_ARG:
    case KEY_SET:
        if (key == ARGP_KEY_ARG && !options->sources.path)
            options->sources.path = arg;
        else if (strchr(arg, '=') && *arg != '=')
            words_add(&options->sources.overrides, "%s", arg);
        else
            argp_error(state, "expected one job file and then KEY=VALUE, not '%s'", arg);
        return 0;
    case ARGP_KEY_END:
        if (options->script && (options->sources.path || options->sources.overrides.count))
            argp_error(state, "--from takes a batch script and nothing else");
        else if (!options->script && !options->sources.path)
            argp_error(state, "expected a job file, such as configs/heat.yaml");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp argp = {
    .options = option_list,
    .parser = parse_option,
    .args_doc = "JOB.yaml [KEY=VALUE]...\n--from SCRIPT",
    .doc = "Submit the job or the sweep that a YAML file describes to Slurm, or run it here.\v"
           "A job names its `command`, and may give ranks, threads, modules, env, stage, setup, "
           "slurm, profile, debug, sweep, steps, results, repeat, pack, after, signal and requeue; "
           "share/doc/reference/job-files.md has "
           "them all. Mistakes are reported before anything is queued. The id of each submitted "
           "job goes to stdout. Running a sweep again does only the cases and the steps that "
           "remain.\n\n"
           "Examples:\n"
           "  run-job configs/heat.yaml\n"
           "  run-job --local configs/heat.yaml ranks=2 solver.n_cell=64\n"
           "  run-job --wait configs/strong-scaling.yaml slurm.time=30\n"
           "  run-job --local configs/convergence.yaml\n"
           "  run-job --from my-job.slurm >my-job.yaml"};

static char *as_typed(int argc, char **argv)
{
    char *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    fputs("run-job", out);
    for (int i = 1; i < argc; i++) {
        putc(' ', out);
        text_put_shell(out, argv[i]);
    }
    fclose(out);
    return text;
}

int main(int argc, char **argv)
{
    struct options options = {0};
    struct error err;
    char *typed = as_typed(argc, argv);
    options.sources.typed = typed;
    cli_parse(&argp, argc, argv, 0, &options);
    struct config *config = options.script ? NULL : job_load(&options.sources, &err);
    int status = options.script ? import_script(stdout, options.script, &err) : -1;
    free(typed);
    if (config && job_is_study(config))
        status = request_sweep(config, &options.request, &err);
    else if (config)
        status = request_job(config, &options.request, &err);
    words_clear(&options.sources.overrides);
    words_clear(&options.sources.after);
    return cli_finish(status < 0 ? cli_fail(&err) : status);
}
