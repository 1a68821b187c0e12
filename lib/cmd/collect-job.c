#include "analysis/profile/profile.h"
#include "analysis/verdict/job_log.h"
#include "analysis/verdict/verdict.h"
#include "common/cli.h"
#include "common/error.h"
#include "common/file.h"
#include "common/json.h"
#include "common/memory.h"
#include "output/report/report.h"
#include "rundir/runs/run_folder.h"

#include <stdlib.h>

enum { OPTION_RUN = 256, OPTION_STATUS };
enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_NONE };

struct options {
    enum format format;
    const char *path, *run;
    int status;
    char **binaries;
    size_t binary_count;
};

static const struct argp_option option_list[] = {
    {"format", 'f', "F", 0, "print text (the default), or json as in summary.json", 0},
    {"quiet", 'q', NULL, 0, "print nothing; only write the files", 0},
    {"run", OPTION_RUN, "ID", 0, "which of DIR's runs to collect (default: the newest)", 0},
    {"exe", 'e', "FILE", 0,
     "the program, a library or a debug file, if it has moved or was stripped; may be repeated", 0},
    {"status", OPTION_STATUS, "N", 0, "the job is over, and its launcher exited with N", 0},
    {0}};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    static const char *const formats[] = {"text", "json", NULL};
    struct options *options = state->input;
    if (key == 'f')
        options->format = cli_choice(state, "--format", arg, formats);
    else if (key == 'q')
        options->format = FORMAT_NONE;
    else if (key == OPTION_RUN)
        options->run = arg;
    else if (key == 'e')
        *APPEND(options->binaries, options->binary_count) = arg;
    else if (key == OPTION_STATUS)
        options->status = (int)cli_integer(state, "--status", arg, 0, 255);
    else if (key == ARGP_KEY_ARG && !options->path)
        options->path = arg;
    else if (key == ARGP_KEY_ARG)
        argp_error(state, "expected one folder, but got '%s' and '%s'", options->path, arg);
    else if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "expected a run's folder, or a folder of runs such as out/");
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
           "still be running. summary.json and report.html are written in the run's folder, with "
           "symbols.txt, which keeps the run readable after a rebuild or on another machine. For a "
           "sweep's folder it gives a table of the cases, also in cases.csv. The "
           "exit status says whether that worked, not whether the job did.\n\n"
           "Examples:\n"
           "  collect-job out/\n"
           "  collect-job --format json out/heat-1234 | jq .where"};

/* Releases SUMMARY. */
static int write_summary(const char *folder, json_t *summary, struct error *err)
{
    struct output output;
    char *path = xasprintf("%s/summary.json", folder);
    int status = output_open(&output, path, err);
    free(path);
    if (status < 0) {
        json_decref(summary);
        return -1;
    }
    json_print(output.stream, summary);
    return output_commit(&output, err);
}

static void print_text(const struct verdict *verdict, bool is_saved)
{
    verdict_print(stdout, verdict);
    /* After a failure the verdict must not scroll away; the report has the profile. */
    bool failed = verdict->outcome == OUTCOME_CRASHED || verdict->outcome == OUTCOME_FAILED ||
                  verdict->at_fault.range_count;
    if (verdict->profile && !failed) {
        putchar('\n');
        profile_print_summary(stdout, verdict->profile);
        profile_print_findings(stdout, verdict->profile);
    }
    if (is_saved)
        printf("\n" VERDICT_LAST_LINE "%s: summary.json, report.html\n", verdict->folder);
}

static int collect_run(const struct options *options, const char *folder, struct symbols *symbols,
                       struct error *err)
{
    for (size_t i = 0; i < options->binary_count; i++)
        if (symbols_offer(symbols, options->binaries[i], err) < 0)
            return -1;
    struct verdict *verdict = verdict_make(folder, symbols, options->status);
    bool is_saved = write_summary(folder, verdict_json(verdict), err) == 0 &&
                    report_write_run(verdict, err) == 0 && symbols_save(symbols, folder, err) == 0;
    if (options->format == FORMAT_TEXT)
        print_text(verdict, is_saved);
    else if (options->format == FORMAT_JSON)
        json_print(stdout, verdict_json(verdict));
    verdict_destroy(verdict);
    return is_saved ? 0 : -1;
}

static int collect_sweep(const struct options *options, const char *folder, struct error *err)
{
    struct case_table *table = cases_read(folder, err);
    if (!table)
        return -1;
    bool is_saved =
        write_summary(folder, cases_json(table), err) == 0 && report_write_sweep(table, err) == 0;
    if (options->format == FORMAT_TEXT)
        cases_print(stdout, table);
    else if (options->format == FORMAT_JSON)
        json_print(stdout, cases_json(table));
    if (options->format == FORMAT_TEXT && is_saved)
        printf("\n" VERDICT_LAST_LINE "%s: summary.json, report.html, cases.csv\n", folder);
    cases_destroy(table);
    return is_saved ? 0 : -1;
}

static int collect(const struct options *options, const char *folder, struct error *err)
{
    if (cases_folder_is_sweep(folder))
        return collect_sweep(options, folder, err);
    if (options->status < 0 && !run_folder_is_run(folder))
        return error_set(err, "%s: no run there: it has no profile, Backtrace or job log", folder);
    struct symbols *symbols = symbols_open(folder);
    int status = collect_run(options, folder, symbols, err);
    symbols_close(symbols);
    return status;
}

int main(int argc, char **argv)
{
    struct options options = {.status = -1};
    struct error err;
    cli_parse(&argp, argc, argv, 0, &options);
    char *folder = run_folder_choose(options.path, options.run, &err);
    int status = folder && collect(&options, folder, &err) == 0 ? EXIT_SUCCESS : cli_fail(&err);
    free(folder);
    free(options.binaries);
    return cli_finish(status);
}
