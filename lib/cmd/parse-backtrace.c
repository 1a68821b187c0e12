#include "analysis/verdict/verdict.h"
#include "common/cli.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "output/verdict/crash_text.h"
#include "output/verdict/log_verdict.h"
#include "output/verdict/verdict_text.h"
#include "rundir/folder/files.h"
#include "rundir/runs/run_folder.h"

#include <elf.h>
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { OPTION_FULL = 256, OPTION_FORCE, OPTION_RUN, OPTION_MESSAGES };
enum format { FORMAT_TEXT, FORMAT_JSON };

struct options {
    enum format format;
    bool full, force;
    const char *run;
    char **binaries, **paths, **catalogues;
    size_t binary_count, path_count, catalogue_count;
};

static const struct argp_option option_list[] = {
    {"format", 'f', "F", 0, "text (the default) or json", 0},
    {"exe", 'e', "FILE", 0,
     "the program, a library or a debug file, if it has moved or was stripped; may be repeated", 0},
    {"full", OPTION_FULL, NULL, 0,
     "print every frame, with its parameters and address, and lines in system libraries", 0},
    {"force", OPTION_FORCE, NULL, 0,
     "use the program even if it is newer than a trace that has no build-id; the lines may then be "
     "wrong",
     0},
    {"messages", OPTION_MESSAGES, "FILE", 0,
     "a YAML file of further known error messages; may be repeated", 0},
    {"run", OPTION_RUN, "ID", 0, "which of several runs to read (default: the newest)", 0},
    {0}};

static bool is_elf(const char *path)
{
    if (text_starts_with(basename(path), RUNFILE_BACKTRACE)) /* there may be thousands */
        return false;
    char magic[SELFMAG];
    struct stat info;
    FILE *file = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "re") : NULL;
    bool is = file && fread(magic, SELFMAG, 1, file) == 1 && memcmp(magic, ELFMAG, SELFMAG) == 0;
    if (file)
        fclose(file);
    return is;
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    static const char *const formats[] = {"text", "json", NULL};
    struct options *options = state->input;
    if (key == 'f')
        options->format = cli_choice(state, "--format", arg, formats);
    else if (key == OPTION_FULL)
        options->full = true;
    else if (key == OPTION_FORCE)
        options->force = true;
    else if (key == OPTION_RUN)
        options->run = arg;
    else if (key == OPTION_MESSAGES)
        *APPEND(options->catalogues, options->catalogue_count) = arg;
    else if (key == 'e' || (key == ARGP_KEY_ARG && is_elf(arg)))
        *APPEND(options->binaries, options->binary_count) = arg;
    else if (key == ARGP_KEY_ARG)
        *APPEND(options->paths, options->path_count) = arg;
    else if (key == ARGP_KEY_END && !options->path_count)
        argp_error(state, "expected a Backtrace file, a job's log or a folder");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp argp = {
    .options = option_list,
    .parser = parse_option,
    .args_doc = "FILE|DIR...\nEXE FILE...",
    .doc = "Read a job's logs, say why it failed, and print each distinct stack once.\v"
           "A FILE is a job's log, or a Backtrace.RANK from Rankwise or AMReX; - is standard "
           "input. It reads the stack traces of gfortran, Intel Fortran, Python, PETSc, OpenFOAM, "
           "UCX and the MPI libraries, and the messages of Slurm and the launcher. A DIR is a "
           "run's folder, a folder of runs, or any folder with such files.\n\n"
           "Examples:\n"
           "  parse-backtrace out/\n"
           "  parse-backtrace ./main3d.ex Backtrace.*\n"
           "  parse-backtrace --exe ./app slurm-1234.out"};

static int read_inputs(struct backtraces *all, const struct run_inputs *inputs)
{
    int status = EXIT_SUCCESS;
    struct error err;
    for (size_t i = 0; i < inputs->count; i++) {
        const struct run_input *input = &inputs->items[i];
        if ((input->is_folder ? backtraces_read_folder(all, input->path, true, &err)
                              : backtraces_read(all, input->path, &err)) < 0)
            status = cli_fail(&err);
        cli_progress("reading", i + 1, inputs->count);
    }
    backtraces_finish(all);
    return status;
}

static void print(const struct options *options, struct verdict *verdict)
{
    verdict_word(verdict);
    backtraces_word(&verdict->evidence.backtraces);
    if (options->format == FORMAT_JSON)
        log_verdict_write_json(stdout, verdict);
    else
        log_verdict_print(stdout, verdict, options->full ? STACK_FULL : STACK_BRIEF);
    fflush(stdout);
    for (size_t i = 0; i < verdict->note_count; i++)
        warnx("%s", verdict->notes[i]);
}

static int prepare(const struct options *options, struct symbols *symbols)
{
    struct error err;
    int status = EXIT_SUCCESS;
    if (options->full)
        symbols_want_system_lines(symbols);
    for (size_t i = 0; i < options->binary_count; i++)
        if (symbols_offer(symbols, options->binaries[i], &err) < 0)
            status = cli_fail(&err);
    for (size_t i = 0; i < options->catalogue_count; i++)
        if (catalogue_add(options->catalogues[i], &err) < 0)
            status = cli_fail(&err);
    return status;
}

static int parse(const struct options *options, const struct run_inputs *inputs)
{
    struct symbols *symbols = symbols_open(inputs->folder);
    struct backtraces all = {.symbols = symbols,
                             .program = options->binary_count ? options->binaries[0] : NULL,
                             .trust_newer = options->force,
                             .logs_only = true};
    int status = prepare(options, symbols);
    if (status == EXIT_SUCCESS)
        status = read_inputs(&all, inputs);
    struct verdict *verdict = verdict_of_logs(&all);
    if (verdict) {
        print(options, verdict);
    } else if (status == EXIT_SUCCESS) {
        warnx("no backtrace in %s%s, and no message about a failure", inputs->items[0].path,
              inputs->count > 1 ? " or the others" : "");
        status = EXIT_FAILURE;
    }
    verdict_destroy(verdict);
    symbols_close(symbols);
    return status;
}

int main(int argc, char **argv)
{
    struct options options = {0};
    struct error err;
    cli_parse(&argp, argc, argv, 0, &options);
    struct run_inputs inputs = {0};
    int status =
        run_inputs_choose(&inputs, options.paths, options.path_count, options.run, &err) < 0
            ? cli_fail(&err)
            : parse(&options, &inputs);
    run_inputs_clear(&inputs);
    free(options.paths);
    free(options.catalogues);
    free(options.binaries);
    return cli_finish(status);
}
