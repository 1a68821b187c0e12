/* merge-profiles: many ranks' profiles as one. */
#include "analysis/merge/compare.h"
#include "analysis/merge/inputs.h"
#include "common/cli.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/words.h"
#include "output/export/export.h"
#include "rundir/folder/files.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct request {
    char **paths, **runs;
    size_t path_count, run_count;
    const struct export_format *format;
    const char *output;
    struct load_options load;
    struct print_options print;
    bool compares;
    enum comparison_mode mode;
    double threshold; /* below 0 for none */
};

enum { OPTION_RUN = 256, OPTION_DIFF, OPTION_THRESHOLD, OPTION_SCALING };

static const struct argp_option options[] = {
    {"run", OPTION_RUN, "ID", 0,
     "read this run instead of the newest; repeat the option to name the runs to compare", 1},
    {"format", 'f', "FORMAT", 0,
     "text (the default), json or csv for the tables; callgrind, folded or svg (a flame graph) for "
     "the sampled stacks; chrome for a timeline that was recorded with --trace",
     1},
    {"output", 'o', "FILE", 0, "write to FILE; without --format, its extension chooses the format",
     1},
    {"exe", 'e', "FILE", 0,
     "take names and lines from this copy of a program or library; may be repeated", 1},
    {NULL, 0, NULL, 0, "Text:", 2},
    {"show", 's', "LIST", 0, "only these sections", 2},
    {"top", 't', "N", 0, "show N rows of each table (default 10)", 2},
    {"all", 'a', NULL, 0, "show all rows", 2},
    {NULL, 0, NULL, 0, "Several runs:", 3},
    {"diff", OPTION_DIFF, NULL, 0,
     "show what changed from run OLD to run NEW; with one folder, compare its two newest runs", 3},
    {"threshold", OPTION_THRESHOLD, "PERCENT", 0,
     "with --diff, exit with 1 if the run got slower by more than this, or any zone that takes 5% "
     "of the run did",
     3},
    {"scaling", OPTION_SCALING, "weak", OPTION_ARG_OPTIONAL,
     "show time, speedup and efficiency by number of ranks; the total work is taken to be fixed, "
     "or with =weak the work per rank",
     3},
    {0}};

static uint64_t parse_sections(struct argp_state *state, char *list)
{
    uint64_t sections = 0;
    for (char *name; (name = strsep(&list, ","));)
        sections |=
            UINT64_C(1) << cli_choice(state, "--show", text_trim(name), profile_section_names());
    return sections;
}

static void set_mode(struct argp_state *state, enum comparison_mode mode)
{
    struct request *request = state->input;
    if (request->compares && request->mode != mode)
        argp_error(state, "give --diff or --scaling, but not both");
    request->compares = true;
    request->mode = mode;
}

static void check_request(struct argp_state *state)
{
    struct request *request = state->input;
    bool is_diff = request->compares && request->mode == COMPARE_DIFF;
    if (!request->format)
        request->format = export_format_of(request->output);
    request->load.line_costs = request->format->needs & NEEDS_LINE_COSTS;
    if (request->threshold >= 0 && !is_diff)
        argp_error(state, "--threshold needs --diff");
    if (request->compares && !request->format->write_comparison)
        argp_error(state, "a comparison can be text, json or csv, not %s", request->format->name);
    if (request->print.sections && (request->compares || request->format->write != export_text))
        argp_error(state, "--show works only for one run, printed as text");
    if (request->run_count > 1 && !request->compares)
        argp_error(state, "several runs need --diff or --scaling");
    if (is_diff && request->run_count && request->run_count != 2)
        argp_error(state, "--diff takes --run twice, for the old run and the new");
    if (request->output && text_ends_with(request->output, RUNFILE_PROFILE))
        argp_error(state, "%s would be mistaken for a profile; choose another name",
                   request->output);
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    static const char *const scalings[] = {"strong", "weak", NULL};
    struct request *request = state->input;
    switch (key) {
    case OPTION_RUN:
        *APPEND(request->runs, request->run_count) = arg;
        break;
    case 'f':
        request->format = &export_formats[cli_choice(state, "--format", arg, export_format_names)];
        break;
    case 'o':
        request->output = strcmp(arg, "-") == 0 ? NULL : arg;
        break;
    case 'e':
        *APPEND(request->load.binaries, request->load.binary_count) = arg;
        break;
    case 's':
        request->print.sections |= parse_sections(state, arg);
        break;
    case 't':
        request->print.top = (size_t)cli_integer(state, "--top", arg, 1, INT32_MAX);
        break;
    case 'a':
        request->print.top = SIZE_MAX;
        break;
    case OPTION_DIFF:
        set_mode(state, COMPARE_DIFF);
        break;
    case OPTION_SCALING:
        set_mode(state, arg && cli_choice(state, "--scaling", arg, scalings) ? COMPARE_WEAK
                                                                             : COMPARE_STRONG);
        break;
    case OPTION_THRESHOLD:
        if (text_ends_with(arg, "%"))
            arg[strlen(arg) - 1] = '\0';
        request->threshold = cli_number(state, "--threshold", arg, 0);
        break;
    case ARGP_KEY_ARGS:
        request->paths = state->argv + state->next;
        request->path_count = (size_t)(state->argc - state->next);
        break;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "name the profiles, or a folder such as out");
        break;
    case ARGP_KEY_SUCCESS:
        check_request(state);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static char *name_sections(int key, const char *text, void *input)
{
    (void)input;
    if (key != 's')
        return (char *)text;
    struct words names = {0};
    words_append_argv(&names, (char *const *)profile_section_names());
    char *list = words_join(&names, ", "), *help = xasprintf("%s: %s", text, list);
    free(list);
    words_clear(&names);
    return help;
}

static const struct argp argp = {
    .help_filter = name_sections,
    .options = options,
    .parser = parse_option,
    .args_doc = "FILE-OR-DIR...\n--diff [--threshold=PERCENT] OLD NEW\n--scaling FILE-OR-DIR...",
    .doc =
        "Merge the profiles of a run's ranks: where the time went, and what could be saved.\v"
        "A FILE is a .prof, or a program's output with the tables of AMReX's TinyProfiler. A DIR "
        "is a run's folder, or a folder of runs.\n\n"
        "Examples:\n"
        "  merge-profiles out/*.prof\n"
        "  merge-profiles --show lines,tree --top 30 out\n"
        "  merge-profiles -o flame.svg out\n"
        "  merge-profiles --diff --threshold 10 baseline out/latest\n"
        "  merge-profiles --scaling out"};

/* What the summary says of gaps must not be lost on those who did not ask for it. */
static void warn_of_gaps(const struct request *request, const struct profile *profile)
{
    uint64_t sections = request->print.sections;
    bool has_summary = request->format->write == export_text && (!sections || sections & 1);
    if (profile->missing.range_count) {
        char *ranks = rankset_phrase(&profile->missing);
        warnx("%s: missing: no profile for %s", profile->run, ranks);
        free(ranks);
    }
    if (profile->cut_short.range_count && !has_summary)
        warnx("%s: the run is incomplete", profile->run);
}

static int write_run(FILE *out, const struct request *request, struct input input,
                     struct error *err)
{
    const struct export_format *format = request->format;
    struct profile *profile = NULL;
    if (format->needs & NEEDS_RANKS && !input.run)
        return error_set(
            err,
            "the %s format needs Rankwise's profiles, and cannot be made from TinyProfiler output",
            format->name);
    if (format->needs & NEEDS_PROFILE) {
        if (!(profile = inputs_load(input, &request->load, err)))
            return -1;
        warn_of_gaps(request, profile);
    }
    int status;
    if (profile && format->needs & NEEDS_SAMPLES && !profile->samples.tree_count)
        status = error_set(
            err, "%s has no samples, which the %s format needs; record them with profile-ranks",
            profile->run, format->name);
    else
        status =
            format->write(out, &(struct export_source){input.run, profile, request->print}, err);
    profile_destroy(profile);
    return status;
}

static void say_what_is_left_out(const struct inputs *inputs, const struct request *request,
                                 struct input chosen)
{
    if (request->run_count)
        return;
    if (chosen.run)
        warnx("%s is TinyProfiler output, and is left out", inputs->imports[0]->run);
    else if (inputs->import_count > 1)
        warnx("%zu runs given; using the last, %s (compare them with --diff or --scaling)",
              inputs->import_count, (*chosen.import)->run);
}

static int merge(FILE *out, const struct request *request, struct error *err)
{
    struct inputs inputs = {0};
    struct input input;
    int status = inputs_add(&inputs, request->paths, request->path_count, err);
    if (status == 0)
        status = inputs_choose(&inputs, request->run_count ? request->runs[0] : NULL, &input, err);
    if (status == 0 && inputs.import_count)
        say_what_is_left_out(&inputs, request, input);
    if (status == 0)
        status = write_run(out, request, input, err);
    inputs_clear(&inputs);
    return status;
}

/* Add the run called NAME, or with NULL the one at INDEX. */
static int compare_run(struct run_comparison *comparison, const struct request *request,
                       const struct inputs *inputs, const char *name, size_t index,
                       struct error *err)
{
    struct input input = name ? (struct input){0} : inputs_at(inputs, index);
    if (name && inputs_choose(inputs, name, &input, err) < 0)
        return -1;
    struct profile *profile = inputs_load(input, &request->load, err);
    if (profile)
        run_comparison_add(comparison, profile);
    return profile ? 0 : -1;
}

/* Each of the two arguments stands for the newest run in it. */
static int gather_old_and_new(struct run_comparison *comparison, const struct request *request,
                              struct error *err)
{
    int status = 0;
    for (int side = 0; status == 0 && side < 2; side++) {
        struct inputs inputs = {0};
        status = inputs_add(&inputs, &request->paths[side], 1, err);
        if (status == 0 && inputs_count(&inputs) == 0)
            status = error_set(err, "%s: no run there", request->paths[side]);
        if (inputs_count(&inputs) > 1)
            warnx("%s holds %zu runs; using the newest", request->paths[side],
                  inputs_count(&inputs));
        if (status == 0)
            status =
                compare_run(comparison, request, &inputs, NULL, inputs_count(&inputs) - 1, err);
        inputs_clear(&inputs);
    }
    return status;
}

static int gather_runs(struct run_comparison *comparison, const struct request *request,
                       struct error *err)
{
    bool is_diff = request->mode == COMPARE_DIFF;
    if (is_diff && request->path_count == 2 && !request->run_count)
        return gather_old_and_new(comparison, request, err);

    struct inputs inputs = {0};
    int status = inputs_add(&inputs, request->paths, request->path_count, err);
    size_t count = request->run_count ? request->run_count : inputs_count(&inputs);
    if (status == 0 && count < 2)
        status = error_set(err, "there is only one run, and nothing to compare it with");
    if (status == 0 && is_diff && count > 2)
        warnx("%zu runs found; using the two newest (choose others with --run OLD --run NEW)",
              count);
    for (size_t i = is_diff ? count - 2 : 0; status == 0 && i < count; i++)
        status = compare_run(comparison, request, &inputs, request->runs ? request->runs[i] : NULL,
                             i, err);
    inputs_clear(&inputs);
    return status;
}

/* Returns how many regressions there were, or -1. */
static int compare(FILE *out, const struct request *request, struct error *err)
{
    struct run_comparison comparison = {.mode = request->mode, .top = request->print.top};
    int status =
        gather_runs(&comparison, request, err) < 0 ? -1 : run_comparison_end(&comparison, err);
    if (status == 0) {
        if (request->threshold >= 0)
            run_comparison_check(&comparison, request->threshold);
        request->format->write_comparison(out, &comparison);
        fflush(out);
        for (size_t i = 0; i < comparison.regression_count; i++)
            warnx("%s", comparison.regressions[i]);
        status = (int)comparison.regression_count;
    }
    run_comparison_clear(&comparison);
    return status;
}

int main(int argc, char **argv)
{
    struct request request = {.print.top = PRINT_DEFAULT_TOP, .threshold = -1};
    cli_parse(&argp, argc, argv, 0, &request);

    struct error err;
    struct output output = {0};
    if (request.output && output_open(&output, request.output, &err) < 0)
        return cli_fail(&err);
    FILE *out = request.output ? output.stream : stdout;
    /* A trace can take gigabytes. */
    static char buffer[1 << 16];
    if (!isatty(fileno(out)))
        setvbuf(out, buffer, _IOFBF, sizeof buffer);
    int status = request.compares ? compare(out, &request, &err) : merge(out, &request, &err);
    if (status >= 0 && request.output && output_commit(&output, &err) < 0)
        status = -1;
    output_discard(&output);
    free(request.runs);
    free(request.load.binaries);
    return status < 0 ? cli_fail(&err) : cli_finish(status ? EXIT_FAILURE : EXIT_SUCCESS);
}
